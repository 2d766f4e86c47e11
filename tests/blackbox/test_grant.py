import base64
import json
import re
from urllib.parse import parse_qsl

import pytest

from support import samples
from support.storage import SECRET, answer, refusal, s3_env

pytest_plugins = ["support.storage"]

EXPIRY = "2030-01-01T00:00:00Z"
AWS_ANSWER = f"""<AssumeRoleResponse><AssumeRoleResult><Credentials>
  <AccessKeyId>id</AccessKeyId><SecretAccessKey>se/cret</SecretAccessKey>
  <SessionToken>
    to+ken=
  </SessionToken><Expiration>{EXPIRY}</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>""".encode()
KEYS = {"accessKeyId": "id", "accessKeySecret": "se/cret", "securityToken": "to+ken="}


def assume(box, storage, *args, **options):
    """The grant, and what STS was asked."""
    storage.script(answer(200, AWS_ANSWER))
    grant = box.json("grant", "--public", *args, **options)
    return grant, dict(parse_qsl(storage.requests[-1].body.decode()))


def test_keys_last_an_hour_and_allow_only_puts_in_the_folder(box, storage):
    role = "arn:aws-cn:iam::123456789012:role/uploader"
    grant, asked = assume(box, storage, "--scope=chat-7", "--user=u1", env=s3_env(ROLE_ARN=role))
    target = {"bucket": "media", "region": "us-east-1", "uploadDir": "uploads/chat-7/"}
    urls = {"endpoint": storage.url, "url": f"{storage.url}/media"}
    assert grant == {**KEYS, "expiration": EXPIRY, **target, **urls}
    resource = "arn:aws-cn:s3:::media/uploads/chat-7/*"
    assert json.loads(asked.pop("Policy"))["Statement"] == [
        {"Effect": "Allow", "Action": ["s3:PutObject"], "Resource": [resource]}
    ]
    assert asked == {
        "Action": "AssumeRole",
        "DurationSeconds": "3600",
        "RoleArn": role,
        "RoleSessionName": "u1",
        "Version": "2011-06-15",
    }


def test_any_user_gets_a_valid_session_name_of_their_own(box, storage):
    users = ["用户一", "用户二", "a b", "a_b", "7", "x" * 100, "x" * 101, "a&Policy=x", "u@example.com"]
    names = [assume(box, storage, "--scope=s", "--user", u)[1]["RoleSessionName"] for u in users]
    assert all(re.fullmatch(r"[\w+=,.@-]{2,64}", name, re.ASCII) for name in names)
    assert len(set(names)) == len(users) and names[-1] == users[-1]


def test_any_scope_gets_one_folder_of_its_own(box, storage):
    scopes = ["a", "a/b", "a%2Fb", "*", "..", "${aws:userid}", '"', "群聊", "x" * 200]
    folders = [box.json("grant", "--form", "--scope", scope)["uploadDir"] for scope in scopes]
    posing = box.json("grant", "--form", "--scope", folders[1].split("/")[1])["uploadDir"]
    assert all(re.fullmatch(r"uploads/\w[\w.-]*/", folder, re.ASCII) for folder in folders)
    assert len({*folders, posing}) == len(scopes) + 1


def test_a_grant_needs_a_scope(box, storage):
    assert "--scope" in box.error("grant", status=2)


def test_aliyun_is_asked_in_its_own_protocol(box, storage):
    keys = {"AccessKeyId": "id", "AccessKeySecret": "se/cret", "SecurityToken": "to+ken="}
    storage.script(
        answer(400, b'{"Code": "Throttling.User"}'),
        answer(200, json.dumps({"Credentials": {**keys, "Expiration": EXPIRY}}).encode()),
    )
    env = s3_env(ROLE_ARN="acs:ram::1234:role/uploader", STS_ENDPOINT=storage.url)
    assert box.json("grant", "--scope=s", "--user=u1", env=env).items() >= KEYS.items()
    first, request = storage.requests[:2]
    asked = dict(parse_qsl(request.query))
    assert list(asked) == ["DurationSeconds", "Policy", "RoleArn", "RoleSessionName"]
    resource = "acs:oss:*:*:media/uploads/s/*"
    assert json.loads(asked["Policy"]) == {
        "Version": "1",
        "Statement": [{"Effect": "Allow", "Action": ["oss:PutObject"], "Resource": [resource]}],
    }
    assert request.headers["x-acs-action"] == "AssumeRole"
    assert request.headers["Authorization"].startswith("ACS3-HMAC-SHA256 Credential=dummy-key,")
    assert first.headers["x-acs-signature-nonce"] != request.headers["x-acs-signature-nonce"]


@pytest.mark.parametrize(
    "reply, cause",
    [
        (refusal(403, "SignatureDoesNotMatch", "<Message>Signature expired</Message>"), "clock"),
        (refusal(403, "InvalidClientTokenId"), "wrong key"),
        (answer(404, b'{"Code": "EntityNotExist.Role"}'), "ROLE_ARN"),
        (answer(200, b"<html>a console</html>"), "no credentials"),
    ],
)
def test_a_refusal_by_sts_is_explained(box, storage, reply, cause):
    storage.script(reply)
    assert cause in box.error("grant", "--scope=s")


def test_a_form_is_made_off_the_network_and_binds_every_field(box, storage):
    env = {"AGENT_MEDIA_NOW": "1800000000", **s3_env(SESSION_TOKEN="token")}
    grant = box.json("grant", "--form", "--public", "--scope=s", "--user=u 1", env=env)
    assert SECRET not in json.dumps(grant) and not storage.requests
    fields = grant["fields"]
    policy = json.loads(base64.b64decode(fields.pop("policy")))
    assert policy["expiration"] == grant["expiration"] == "2027-01-15T09:00:00Z"
    assert ["content-length-range", 1, 20 * 2**20] in policy["conditions"]
    assert ["starts-with", "$key", "uploads/s/"] in policy["conditions"]
    for name in fields.keys() - {"key", "Content-Type", "x-amz-signature"}:
        assert {name: fields[name]} in policy["conditions"]
    assert (fields["x-amz-meta-user"], fields["x-amz-security-token"]) == ("u%201", "token")


@pytest.mark.parametrize("kind", [[], ["--form"]], ids=["keys", "form"])
def test_no_grant_is_given_while_strangers_can_read_uploads(box, storage, kind):
    def grant(*args, status=0):
        storage.script(*([] if kind else [answer(200, AWS_ANSWER)]))
        return box.cli("grant", "--scope=s", *kind, *args, status=status)

    grant()
    assert list(storage.objects) == ["/media/uploads/privacy-check.txt"]
    storage.is_public = True
    refused = grant(status=1)
    assert b"anyone can read the upload folder" in refused.stderr and not refused.stdout
    assert b"uploadDir" in grant("--public").stdout


def test_an_uploaded_object_can_be_deleted_with_its_asset(box, storage):
    storage.objects["/media/uploads/s/a.png"] = samples.png()
    id = box.text("add", "--object", "uploads/s/a.png", "--scope=s")
    storage.script(refusal(403, "AccessDenied"))
    assert "cannot delete" in box.error("rm", id, "--object", "uploads/s/a.png", "--scope=s")
    box.cli("rm", id, "--object", "uploads/s/a.png", "--scope=s")
    assert not storage.objects and box.json("ls") == []
    assert "--object" in box.error("rm", status=2)


def test_an_uploaded_object_gets_an_id_and_its_real_type(box, storage):
    storage.objects["/media/uploads/s/猫 cat+1.png"] = samples.JPEG
    [asset] = box.json("add", "--object", "uploads/s/猫 cat+1.png", "--scope=s")
    assert asset["mime"] == "image/jpeg"
    assert box.cli("cat", asset["asset_id"], "--scope=s").stdout == samples.JPEG
    assert storage.methods() == ["GET"]


def test_an_object_takes_a_chosen_id_only_if_its_content_is_new(box, storage):
    storage.objects["/media/uploads/s/a.png"] = samples.png()
    add = ["add", "--object", "uploads/s/a.png", "--scope=s", "--id"]
    assert box.text(*add, "first_3f8a9c21") == "first_3f8a9c21"
    assert "exactly that of first_3f8a9c21" in box.error(*add, "second_3f8a9c21")


@pytest.mark.parametrize(
    "key", ["uploads/t/a.png", "uploads/s2/a.png", "uploads/s/../t/a.png", "uploads/s/", "a.png"]
)
def test_an_object_outside_the_folder_is_not_even_requested(box, storage, key):
    for command in "add", "rm":
        assert "upload folder" in box.error(command, "--object", key, "--scope=s")
    assert not storage.requests


@pytest.mark.parametrize(
    "reply, cause",
    [
        (answer(200, samples.png(), Content_Length=20 * 2**20 + 1), "limit of 20 MB"),
        (answer(200, b"<html><script></script></html>", Content_Type="image/png"), "not media"),
        (None, "no such object"),
    ],
)
def test_a_bad_object_gets_no_id(box, storage, reply, cause):
    storage.script(reply)
    assert cause in box.error("add", "--object", "uploads/s/a.png", "--scope=s")
    assert box.json("ls") == []


def test_no_scope_is_given_the_published_objects(box, storage):
    box.env.update(s3_env(UPLOAD_PREFIX="/"))
    assert box.json("grant", "--form", "--public", "--scope", "agent")["uploadDir"] == "agent/"
    for command in (["grant"], ["grant", "--form"], ["add", "--object", "agent-media/a.png"]):
        assert "published objects" in box.error(*command, "--scope", "agent-media")
    assert not storage.requests
