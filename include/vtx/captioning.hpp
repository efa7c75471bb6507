#pragma once

// All that a captioning experiment composes.
#include <vtx/data/toy_dataset.hpp>
#include <vtx/decoding/search.hpp>
#include <vtx/experiment/retrieving_gru_row.hpp>
#include <vtx/experiment/run_table.hpp>
#include <vtx/experiment/vns_gru_row.hpp>
#include <vtx/experiment/vslan_row.hpp>
#include <vtx/losses/cross_entropy.hpp>
#include <vtx/metrics/caption_metrics.hpp>
#include <vtx/models/saved_captioner.hpp>
#include <vtx/models/vns_gru.hpp>
#include <vtx/samplers/annotation_schedule.hpp>
#include <vtx/samplers/one_per_second.hpp>
#include <vtx/samplers/tsn.hpp>
#include <vtx/samplers/uniform.hpp>
#include <vtx/samplers/whole_frame_rate.hpp>
#include <vtx/train/entailment_reward.hpp>
