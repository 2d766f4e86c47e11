#pragma once

#include "common/media/pdf.h"
