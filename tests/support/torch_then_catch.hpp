#pragma once

// Comes before every test that uses LibTorch, whose own CHECK would otherwise replace Catch2's.
#include <c10/util/Logging.h>
#include <torch/nn/module.h>

#ifndef TEST_CASE  // the precompiled header has done the same
#undef CHECK
#include <catch2/catch_test_macros.hpp>
#endif
