/* Chooses the driver among the files that could be one, and says why it fails if it does. */
#pragma once

#include "detect/detect.h"

#define UVM_DEVICE "/dev/nvidia-uvm"

/* Fills `host->driver` and `host->gpus`, given `host->wsl`. No other thread may be running. */
void driver_detect(struct arena *arena, struct host *host, const struct wait_notice *notice);

/* Whether cuInit failed because this library does not belong to the loaded kernel module. */
bool driver_file_mismatches(const struct driver_file *file, struct driver_version module);
