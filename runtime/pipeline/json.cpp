#include "runtime/pipeline/json.h"

#include <set>

#include "runtime/array/error.h"

namespace tilewright {
namespace {

constexpr int max_depth = 16;
constexpr size_t longest_quotation = 60;

std::string shortened(const std::string &text, size_t length) {
  return text.size() <= length ? text : text.substr(0, length) + "...";
}

[[noreturn]] void fail_expecting(const std::string &what, const Json &found, const std::string &expected) {
  throw Error(what + " is " + shortened(print_json(found), longest_quotation) + ", expected " + expected);
}

const Json &member(const Json &object, const std::string &key, bool (Json::*is_kind)() const noexcept,
                   const std::string &kind) {
  if (!object.is_object()) fail_expecting("an entry", object, "an object with \"" + key + "\"");
  const auto found = object.find(key);
  if (found == object.end()) throw Error("\"" + key + "\" is missing");
  if (!((*found).*is_kind)()) fail_expecting("\"" + key + "\"", *found, kind);
  return *found;
}

// Editors and spreadsheets write 8 as 8.0.
std::optional<int64_t> whole_number(const Json &json) {
  if (!json.is_number()) return std::nullopt;
  const auto value = json.get<double>();
  if (value != std::floor(value) || std::abs(value) > 1e15) return std::nullopt;
  return static_cast<int64_t>(value);
}

void read_size(const Json &size, ScheduleEntry &entry) {
  const bool is_pair = size.is_array() && size.size() == 2;
  entry.width = is_pair ? whole_number(size[0]).value_or(0) : 0;
  entry.height = is_pair ? whole_number(size[1]).value_or(0) : 0;
  if (std::min(entry.width, entry.height) < 1 || std::max(entry.width, entry.height) > INT32_MAX)
    fail_expecting("\"size\"", size, "[width, height]");
}

Json parse_strictly(std::string_view text) {
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, const Json &parsed) {
    if (depth > max_depth) throw Error("it is nested more than " + std::to_string(max_depth) + " deep");
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key && !open_objects.back().insert(parsed.get<std::string>()).second)
      throw Error(shortened(print_json(parsed), longest_quotation) + " appears twice in one object");
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception &error) {
    const std::string message = error.what();  // "[json.exception.parse_error.101] parse error at line ..."
    throw Error("it is not JSON: " + shortened(message.substr(message.find(' ') + 1), 4 * longest_quotation));
  }
}

}  // namespace

Json parse_versioned_json(std::string_view text, int version) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw Error("it is UTF-16; save it as UTF-8");
  Json json = parse_strictly(text);
  if (number_member(json, "version") != version)
    throw Error("its format version is " + print_json(json["version"]) + ", and this program reads version " +
                std::to_string(version));
  return json;
}

std::string print_json(const Json &json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

const Json &list_member(const Json &object, std::string_view key) {
  return member(object, std::string(key), &Json::is_array, "a list");
}

const Json &object_member(const Json &object, std::string_view key) {
  return member(object, std::string(key), &Json::is_object, "an object");
}

std::string text_member(const Json &object, const std::string &key) {
  return member(object, key, &Json::is_string, "text").get<std::string>();
}

double number_member(const Json &object, const std::string &key) {
  return member(object, key, &Json::is_number, "a number").get<double>();
}

Json settings_to_json(const Settings &settings) {
  Json object = Json::object();
  for (const auto &[name, value] : settings) {
    const std::optional<int64_t> number = parse_integer(value);
    object[name] = number && std::to_string(*number) == value ? Json(*number) : Json(value);
  }
  return object;
}

Settings settings_from_json(const Json &object) {
  if (!object.is_object()) fail_expecting("a setting of the knobs", object, "an object");
  Settings settings;
  for (const auto &[name, value] : object.items()) {
    if (const std::optional<int64_t> number = whole_number(value))
      settings[name] = std::to_string(*number);
    else if (value.is_string())
      settings[name] = value.get<std::string>();
    else if (value.is_boolean() || value.is_number())
      settings[name] = print_json(value);
    else
      fail_expecting("knob " + name, value, "a number or text");
  }
  return settings;
}

Json entry_to_json(const ScheduleEntry &entry) {
  Json object = Json::object();
  object["target"] = entry.target;
  if (!entry.device.empty()) object["device"] = entry.device;
  if (entry.width > 0) object["size"] = Json::array({entry.width, entry.height});
  object["knobs"] = settings_to_json(entry.knobs);
  return object;
}

ScheduleEntry entry_from_json(const Json &object) {
  ScheduleEntry entry{.target = text_member(object, "target")};
  if (entry.target != "cpu" && entry.target != "cuda" && entry.target != "opencl")
    fail_expecting("\"target\"", entry.target, "cpu, cuda or opencl");
  for (const auto &[key, value] : object.items()) {
    if (key == "device")
      entry.device = text_member(object, key);
    else if (key == "size")
      read_size(value, entry);
    else if (key != "target" && key != "knobs")
      fail_expecting("a key", key, "target, device, size or knobs");
  }
  entry.knobs = settings_from_json(object_member(object, "knobs"));
  return entry;
}

}  // namespace tilewright
