#pragma once

// All that a retrieval experiment composes.
#include <vtx/data/toy_dataset.hpp>
#include <vtx/encoders/frame_lstm.hpp>
#include <vtx/encoders/frame_transformer.hpp>
#include <vtx/encoders/mean_pool.hpp>
#include <vtx/experiment/aligned_row.hpp>
#include <vtx/experiment/linear_head_recipe.hpp>
#include <vtx/experiment/msvd_id_recipe.hpp>
#include <vtx/experiment/noisy_captions.hpp>
#include <vtx/experiment/retrieval_row.hpp>
#include <vtx/experiment/run_table.hpp>
#include <vtx/losses/contrastive.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/losses/tight_transformer.hpp>
#include <vtx/metrics/rescoring.hpp>
#include <vtx/metrics/retrieval.hpp>
#include <vtx/models/dual_encoder.hpp>
#include <vtx/models/saved_retriever.hpp>
#include <vtx/samplers/batches.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/tsn.hpp>
#include <vtx/samplers/uniform.hpp>
#include <vtx/samplers/whole_frame_rate.hpp>
