#pragma once

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

// How likely each training caption is to belong to its clip, from text alone and with nothing to tune.
//
// A caption's agreement with its own clip is ranked among its agreements with other clips. A misplaced
// caption's rank is uniform and a true one's is near the top. So the ranks in the lower half show how many
// are misplaced, and where ranks are no denser than down there, none is to be trusted: one minus the local
// false discovery rate (Efron et al. 2001). On clean data nearly every weight is 1.
namespace vtx {

/// `vectors` is fp32 [captions, width] and `owners` int64 [captions]. A caption must agree with its clip's
/// other captions and, for the int64 rows `translated`, with its own row of `sources`. Returns fp32
/// [captions], from 0.01 to 1. A clip's only caption has no others to disagree with.
at::Tensor caption_trust(const at::Tensor& vectors, const at::Tensor& owners,
                         const at::Tensor& translated = {}, const at::Tensor& sources = {});

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/train/impl/caption_trust.ipp>
#endif
