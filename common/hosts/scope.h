/* Whose assets a caller may use. */
#pragma once

#include "common/base/config.h"
#include "common/base/error.h"

enum {
    SCOPE_SIZE = 256
};

/* What a person adds in a project goes to the scope with this prefix and the project's path. */
#define PERSON_SCOPE_PREFIX "person:"

struct host;

struct scope {
    char name[SCOPE_SIZE];        /* new assets go here */
    char shared_name[SCOPE_SIZE]; /* also visible: what a person added in this project; or "" */
    char project[SCOPE_SIZE];     /* its root folder, or the hash of a longer path; or "" */
    bool is_named;                /* by the caller, and so tied to no conversation */
    bool is_person;               /* sees the whole store */
    bool sees_project;            /* and what the project's other conversations captured */

    /* Where they are known: the host's id for the conversation that is calling, which several may
     * do in a project's scope, and the file in which the host keeps it. */
    char conversation[SCOPE_SIZE];
    struct path transcript;
    const struct host *host; /* set by a hook, whose environment says where the host's files are */
};

/* A scope that the user named. It sees nothing else. Fails on an empty or overlong name. */
int scope_init_named(struct scope *scope, const char *name, struct error *err);

/* In the rest, `dir` is any folder of the project. */
int scope_init_conversation(struct scope *scope, const char *id, const char *dir,
                            struct error *err);
/* For a host that names no conversation. */
void scope_init_project(struct scope *scope, const char *dir);
void scope_init_person(struct scope *scope, const char *dir);

/* The next three choose among those. AGENT_MEDIA_SCOPE always wins. */

/* For a hook. `conversation` is what the event says, or NULL; `dir` is its working folder. */
int scope_of_call(struct scope *scope, const struct config *config, const char *conversation,
                  const char *dir, struct error *err);

/* For a server, which is never a person. With no `conversation`, the host's variables decide. */
int scope_of_server(struct scope *scope, const struct config *config, const char *conversation,
                    struct error *err);

/* For a command, from the variables that hosts set in their shells. With none, it is a person. */
int scope_of_shell(struct scope *scope, const struct config *config, struct error *err);
