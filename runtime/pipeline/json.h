// What the stored JSON formats share. It is slow to compile: include it from .cpp files only.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "runtime/pipeline/manifest.h"

namespace tilewright {

using Json = nlohmann::ordered_json;

// Parses an object whose member "version" must be `version`. A repeated key is an error.
Json parse_versioned_json(std::string_view text, int version);
// On one line unless there is an indent. Bytes that are not UTF-8 are replaced.
std::string print_json(const Json &json, int indent = -1);

// The member `key` of `object`; an error that says what was expected if it is missing or of another kind.
const Json &list_member(const Json &object, std::string_view key);
const Json &object_member(const Json &object, std::string_view key);
std::string text_member(const Json &object, const std::string &key);
double number_member(const Json &object, const std::string &key);

Json settings_to_json(const Settings &settings);
Settings settings_from_json(const Json &object);
Json entry_to_json(const ScheduleEntry &entry);
ScheduleEntry entry_from_json(const Json &object);

}  // namespace tilewright
