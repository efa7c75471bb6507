#pragma once

#include <span>

#include <vtx/core/config.hpp>
#include <vtx/data/sample.hpp>
#include <vtx/io/files.hpp>

// A model folder's record of the clips that it learned from, so that they are never taken for held-out ones.
// A clip is known by its id together with its file's size, since ids such as "video1" recur among datasets.
namespace vtx {

/// `started_from` is the folder of a model whose weights this one took over, or empty.
void record_training_clips(const Path& model, std::span<const Sample> samples, const Path& started_from = {});

/// Throws if the model learned from any of `samples`.
void require_held_out(const Path& model, std::span<const Sample> samples);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/training_clips.ipp>
#endif
