#pragma once

#include "common/media/survey.h"
