// Tuning records: the tuner's winners, kept in the cache as schedule files of one entry.
#pragma once

#include "runtime/pipeline/plan.h"

namespace tilewright {

// The pixels' logarithm to base 4, rounded up.
int size_class(ImageSize size);

// Covers the kernels, the target, device and driver, the element types, the channel counts and the size
// class.
std::string tuning_key(const Manifest &manifest, const DeviceInfo &device, const std::vector<Array> &inputs,
                       const Scalars &parameters, ImageSize size);

struct TuningRecord {
  std::filesystem::path path;
  Settings knobs;
};

// Nothing if there is no record. Throws if it is damaged, which includes lacking a knob of `space`.
std::optional<TuningRecord> read_tuning_record(const std::string &key, const TargetSpace &space);
// Replaces the record in one step, and returns its path.
std::filesystem::path write_tuning_record(const std::string &key, const std::string &pipeline,
                                          const ScheduleEntry &entry);

}  // namespace tilewright
