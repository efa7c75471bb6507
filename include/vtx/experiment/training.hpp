#pragma once

#include <string>
#include <string_view>

#include <vtx/experiment/row.hpp>
#include <vtx/io/hub.hpp>
#include <vtx/train/trainer.hpp>

// Steps that the rows of every family share.
namespace vtx {

/// The tower that the user `chose` with --visual or --text, else the one that the recipe's type names.
template <class LoadAny, class LoadOwn>
auto load_row_tower(std::string_view role, const std::string& chosen, LoadAny load_any,
                    std::string_view own_checkpoint, const LoadOwn& load_own, Runtime runtime) {
  if (!chosen.empty()) return load_any(Repository(chosen), runtime);
  if (own_checkpoint.empty()) throw UsageError("this experiment needs --{} NAME", role);
  return load_own(Repository(std::string(own_checkpoint)), runtime);
}

/// Adds to a row's `details` its `figures` on the validation split. A sweep chooses by the one under
/// `metric`.
void record_validation(JsonObject& details, std::string_view metric, JsonObject figures);

/// `fit` with the row's seed, a checkpoint of its own, logs, and a progress bar that shows `metric`. Any
/// identity in `options` is added to the row's. A row that trains more than once names each `stage`, which
/// keeps their logs apart. Returns the history and the kept epoch's validation figures, for the row's
/// details.
JsonObject fit_row(const RowContext& context, Module& model, Task& task, Optimizer& optimizer,
                   const std::string& metric, TrainOptions options, const std::string& stage = "");

/// Where any row of the table finds the checkpoint of work with this `identity`, a fingerprint.
Path checkpoint_path(const RowContext& context, std::string_view identity);

/// Removes the checkpoints that `fit_row` wrote for this context, but none that other rows share.
void discard_checkpoints(const RowContext& context);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/training.ipp>
#endif
