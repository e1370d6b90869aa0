#pragma once

#define PROGRAM_VERSION "0.2.0"
