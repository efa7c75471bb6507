#pragma once

// The BatchSampler concept and its policies.
#include <vtx/samplers/batch_sampler.hpp>
#include <vtx/samplers/grouped_by_clip.hpp>
#include <vtx/samplers/shuffled_pairs.hpp>
