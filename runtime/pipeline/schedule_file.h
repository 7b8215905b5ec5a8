#pragma once

#include <filesystem>

#include "runtime/pipeline/manifest.h"

namespace tilewright {

struct ScheduleFile {
  std::string pipeline;
  std::vector<ScheduleEntry> schedules;
};

ScheduleFile read_schedule_file(const std::filesystem::path &path);

}  // namespace tilewright
