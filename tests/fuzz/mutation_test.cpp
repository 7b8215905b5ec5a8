// A quick, seeded stand-in for the fuzzers: damaged input is parsed or refused with an Error, and nothing
// else.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "runtime/array/error.h"
#include "tests/fuzz/parsers.h"

namespace tilewright {
namespace {

constexpr int mutants_per_seed = 400;
constexpr std::array troublesome = {
    "0", "-1", "2147483647", "9223372036854775807", "1e308", "nan", "-", "\"", "(", "[", "[]",
    ",", "\n", "none"};

void mutate(std::string &bytes, std::mt19937 &random) {
  const size_t place = random() % (bytes.size() + 1), length = random() % 12;
  const size_t number = bytes.find_first_of("0123456789", place);
  const char *word = troublesome.at(random() % troublesome.size());
  switch (random() % 6) {
    case 0:
      bytes.erase(place, length);
      break;
    case 1:
      bytes.replace(place, 1, 1, static_cast<char>(random()));
      break;
    case 2:
      bytes.insert(place, bytes.substr(random() % (bytes.size() + 1), length));
      break;
    case 3:
      bytes.resize(place);
      break;
    default:
      if (number == std::string::npos)
        bytes.insert(place, word);
      else
        bytes.replace(number, bytes.find_first_not_of("0123456789.", number) - number, word);
  }
}

void check_mutant(const FuzzedParser &parser, const std::string &mutant) {
  try {
    parser.parse(mutant);
  } catch (const Error &error) {
    EXPECT_STRNE(error.what(), "");
  } catch (const std::exception &fault) {
    ADD_FAILURE() << parser.name << ": " << fault.what() << "\non " << testing::PrintToString(mutant);
  }
}

TEST(Mutation, EveryParserAcceptsItsSeedsAndSurvivesTheirMutants) {
  for (const FuzzedParser &parser : fuzzed_parsers()) {
    std::mt19937 random(1);
    for (const std::string &seed : parser.seeds) {
      EXPECT_NO_THROW(parser.parse(seed)) << seed;
      for (int i = 0; i < mutants_per_seed; ++i) {
        std::string mutant = seed;
        for (int edit = 0; edit <= i % 2; ++edit) mutate(mutant, random);
        check_mutant(parser, mutant);
      }
    }
  }
}

}  // namespace
}  // namespace tilewright
