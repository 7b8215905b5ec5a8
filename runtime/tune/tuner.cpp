#include "runtime/tune/tuner.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "runtime/pipeline/generator_flags.h"
#include "runtime/tune/search.h"
#include "runtime/tune/stopwatch.h"
#include "runtime/tune/text.h"

namespace tilewright {
namespace {

constexpr double search_share_of_budget = 0.8;
constexpr size_t challengers = 5;
// A candidate this much slower than the best was not just unlucky.
constexpr double challenger_factor = 1.25;
// A report has every work-group size up to this one, whatever the budget.
constexpr int largest_plotted_group = 256;
constexpr int min_rounds = 3, max_rounds = 15, max_heats = 4;

// One line on a terminal, rewritten in place.
void show_progress(const std::string &line) {
  if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\x1b[K" << line << std::flush;
}

class Tuner {
 public:
  Tuner(Tuning &tuning, TrialRunner &runner, const Journal &journal, const TuneOptions &options)
      : tuning_(tuning),
        space_(tuning.space),
        runner_(runner),
        journal_(journal),
        options_(options),
        search_(space_, options.seed) {}

  // The default is always measured anew: it comes first in the results, and tells how long a trial takes.
  void resume(const Warn &warn) {
    std::vector<Trial> earlier = journal_.read(warn);
    try_candidate(space_.start());
    std::ranges::reverse(earlier);  // of two trials of one candidate, the later counts
    for (const Trial &trial : earlier)
      if (const std::optional<Point> point = space_.find(trial.knobs); point && !search_.has_tried(*point))
        add(*point, trial);
    std::reverse(tuning_.trials.begin() + 1, tuning_.trials.end());
  }

  void search(const std::optional<Point> &holder) {
    if (holder) try_candidate(*holder);
    // The budget has already set their number, and the winner is to be no slower than any.
    if (space_.settings(space_.start()).contains(autoscheduler_knob))
      for (Point point(space_.axes()); point[0] < std::ssize(space_.values(0)); ++point[0])
        try_candidate(point);
    // Group size matters most on a GPU, so a look at each finds the right region.
    for (const Point &point : space_.group_size_sweep(tuning_.device.max_group_size)) {
      const bool is_plotted = !options_.report.empty() && space_.group_size(point) <= largest_plotted_group;
      if (is_plotted || has_time(search_share_of_budget)) try_candidate(point);
    }
    while (has_time(search_share_of_budget)) {
      const std::optional<Point> point = search_.next();
      if (!point) break;
      try_candidate(*point);
    }
  }

  // On a busy machine one slow moment can keep the best candidate out of the final. So what is left of the
  // search's time goes to more samples of all that came near.
  void hold_heats() {
    for (int heat = 0; heat < max_heats; ++heat) {
      for (Trial &trial : tuning_.trials) {
        if (trial.outcome != Outcome::correct || trial.milliseconds() > challenger_factor * best_ms_ ||
            seconds() > search_share_of_budget * options_.budget_seconds)
          continue;
        const Trial again = runner_.time_again(space_.find(trial.knobs).value_or(space_.start()));
        if (again.outcome != Outcome::correct)
          journal_.append(trial = again);
        else
          trial.samples.insert(trial.samples.end(), again.samples.begin(), again.samples.end());
      }
      best_ms_ = std::ranges::min(tuning_.trials, {}, &Trial::milliseconds).milliseconds();
    }
  }

  // The fastest of many noisy times is biased low, and machines drift, so the best are timed again side by
  // side.
  void hold_finals(const std::optional<Point> &holder) {
    std::vector<Trial> &finalists = tuning_.finalists;
    for (const Settings &knobs : choose_finalists(holder)) finalists.push_back({.knobs = knobs});
    for (int round = 0; round < max_rounds && (round < min_rounds || has_time(1)); ++round) {
      show_progress(tuning_.device.target + ": timing the finalists again, round " +
                    std::to_string(round + 1));
      for (Trial &finalist : finalists) time_again(finalist);
      std::erase_if(finalists, [](const Trial &finalist) { return finalist.outcome != Outcome::correct; });
    }
    if (finalists.empty()) return;
    const bool has_default = finalists.front().knobs == space_.settings(space_.start());
    tuning_.winner =
        finalists[choose_winner(finalists, has_default ? std::optional<size_t>(0) : std::nullopt)];
  }

  double seconds() const { return seconds_since(start_); }

 private:
  bool has_time(double share) const {
    return options_.exhaustive || seconds() < share * options_.budget_seconds;
  }

  void add(const Point &point, const Trial &trial) {
    search_.record(point, trial.milliseconds());
    best_ms_ = std::min(best_ms_, trial.milliseconds());
    tuning_.trials.push_back(trial);
  }

  void try_candidate(const Point &point) {
    if (search_.has_tried(point)) return;
    const Trial trial = runner_.run(point, best_ms_);
    journal_.append(trial);
    add(point, trial);
    show_progress(tuning_.device.target + ": " + std::to_string(search_.tried()) + " of " +
                  significant(space_.size(), 6) + " tried in " + decimals(seconds(), 0) + " s" +
                  (std::isinf(best_ms_) ? "" : ", best " + duration_text(best_ms_)) + " (Ctrl-C keeps them)");
  }

  // The default, if it is correct, comes first.
  std::vector<Settings> choose_finalists(const std::optional<Point> &holder) const {
    std::vector<Trial> ranked = tuning_.trials;
    std::erase_if(ranked, [](const Trial &trial) { return trial.outcome != Outcome::correct; });
    std::ranges::stable_sort(ranked, {}, &Trial::milliseconds);
    std::vector<Settings> chosen;
    for (size_t rank = 0; rank < ranked.size(); ++rank) {
      const Settings &knobs = ranked[rank].knobs;
      const bool is_close = rank < challengers && ranked[rank].milliseconds() <= challenger_factor * best_ms_;
      if (knobs == space_.settings(space_.start()))
        chosen.insert(chosen.begin(), knobs);
      else if (is_close || (holder && knobs == space_.settings(*holder)))
        chosen.push_back(knobs);
    }
    return chosen;
  }

  void time_again(Trial &finalist) {
    const Trial again = runner_.time_again(space_.find(finalist.knobs).value_or(space_.start()));
    if (again.outcome == Outcome::correct) {
      finalist.samples.push_back(again.milliseconds());
      return;
    }
    // A candidate that fails only sometimes has failed.
    finalist = again;
    journal_.append(again);
    *std::ranges::find(tuning_.trials, again.knobs, &Trial::knobs) = again;
  }

  Tuning &tuning_;
  const Space &space_;
  TrialRunner &runner_;
  const Journal &journal_;
  const TuneOptions &options_;
  Search search_;
  Clock::time_point start_ = Clock::now();
  double best_ms_ = INFINITY;
};

}  // namespace

void run_search(Tuning &tuning, TrialRunner &runner, const Journal &journal,
                const std::optional<Point> &holder, const TuneOptions &options, const Warn &warn) {
  runner.start();
  Tuner tuner(tuning, runner, journal, options);
  tuner.resume(warn);
  tuner.search(holder);
  tuner.hold_heats();
  tuner.hold_finals(holder);
  tuning.seconds = tuner.seconds();
  show_progress("");
}

}  // namespace tilewright
