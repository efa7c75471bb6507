#include <limits>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <torch/csrc/autograd/autograd.h>

#include <vtx/kernels/semantic_gru.hpp>
#include <vtx/nn/keyed.hpp>
#include <vtx/nn/optimizer.hpp>
#include <vtx/train/prefetch.hpp>

#include "device/gpu.hpp"
#include "support/retrieval.hpp"
#include "support/tensors.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;
using test::gpu;

namespace {

double relative_error(const at::Tensor& found, const at::Tensor& expected) {
  return test::distance(found.cpu(), expected) / expected.abs().max().item<double>();
}

double tolerance_of(Precision precision) {
  return precision == Precision::fp32 ? 2e-4 : precision == Precision::fp16 ? 2e-2 : 1e-1;
}

// With no more than `update_parameter`, as a user may write it.
struct PlainDescent : Optimizer {
  using Optimizer::Optimizer;
  void update_parameter(const std::string& /*name*/, const at::Tensor& parameter,
                        const UpdateStep& step) override {
    parameter.sub_(parameter.grad(), step.rate * step.gradient_scale);
  }
};

template <class Kind>
at::Tensor weights_after_updates(c10::Device device, bool scales_loss) {
  const auto start = [&](std::uint64_t key) {
    return random_normal({7, 5}, {key}).to(device).requires_grad_();
  };
  const at::Tensor a = start(0), b = start(1);
  Kind optimizer({{{{"a", a}, {"unused", start(2)}}, 0.1, 0.2}, {{{"b", b}}, 0.03}});
  if (scales_loss) optimizer.scale_loss();
  for (int step = 0; step < 4; ++step) {
    optimizer.backward((a * b - 1).square().sum());
    if (step != 1) optimizer.clip_gradients(step == 0 ? 1e3 : 2);
    optimizer.update(step, 0.5);
    optimizer.clear_gradients();
  }
  return at::cat({a, b});
}

}  // namespace

TEST_CASE("The GPU under test refuses host tensors, and waits where they are forbidden") {
  const at::Tensor x = at::ones({3}, gpu());
  CHECK_THROWS(x + at::ones({3}));
  const test::NoWaits no_waits;
  CHECK_THROWS(x.sum().item<float>());
  CHECK_THROWS(x.cpu());
  CHECK_THROWS(at::ones({3}).to(gpu()));
  CHECK(Download(x + upload(at::ones({3}), gpu())).get().sum().item<float>() == 6);
}

TEST_CASE("A device or precision that is not there is refused in one line") {
  const auto start = [](const std::string& device, const std::string& precision = "auto") {
    return RuntimeOptions{device, precision}.start();
  };
  for (const char* name : {"", "gpu", "meta", "cpu:0", "cuda:", "cuda:-1", "cuda:256"})
    CHECK_THROWS_AS(start(name), UsageError);
  CHECK_THROWS_WITH(start("cuda:99"), ContainsSubstring("--device cuda:99: ") && !ContainsSubstring("\n"));
  CHECK_THROWS_WITH(start(c10::Device(gpu().type(), 99).str()), ContainsSubstring("numbered 0 to"));
  CHECK_THROWS_WITH(start("cpu", "fp16"), ContainsSubstring("needs a GPU"));
  CHECK_THROWS_WITH(start(gpu().str(), "int8"), ContainsSubstring("--device cpu"));
  const Runtime chosen = start(c10::Device(gpu().type()).str());
  CHECK(chosen.device == gpu());
  CHECK(at::elementSize(dtype_of(chosen.fast().precision)) == 2);
}

TEST_CASE("A GPU draws the CPU's dropout masks") {
  const std::vector<Random> keys{{1}, {2}, {3}};
  const KeyedDropout dropout{GENERATE(0.1, 0.5), keys};
  const at::Tensor rows = at::empty({3, 999});
  CHECK(at::equal(dropout.mask(rows.to(gpu())).cpu(), dropout.mask(rows)));
  CHECK(at::equal(at::cat(dropout.masks({70, 1, 500}, gpu()), 1).cpu(),
                  at::cat(dropout.masks({70, 1, 500}, at::kCPU), 1)));
}

TEST_CASE("Replayed GRU layers and their gradients equal the plain ones") {
  const Precision precision = GENERATE(Precision::fp32, Precision::fp16, Precision::bf16);
  // The second replays the first's graphs on other values.
  const auto lengths = GENERATE(std::vector<std::int64_t>{3, 1, 7}, std::vector<std::int64_t>{5, 8},
                                std::vector<std::int64_t>(32, 1));
  CAPTURE(name_of(precision), lengths);
  at::manual_seed(lengths.size());
  const std::int64_t n = std::ssize(lengths), h = 24, f = 8;
  const Ragged inputs = test::random_sequences(lengths, h);
  const at::Tensor masks = (at::rand({n, 6, h}) < 0.8) * 1.25, upstream = at::randn_like(inputs.rows);
  const std::vector<at::Tensor> values{inputs.rows,
                                       at::randn({n, h}),
                                       at::randn({n, 6, f}),
                                       at::randn({n, 3, h}),
                                       at::randn({6, h, f}) * 0.2,
                                       at::randn({6, f, h}) * 0.2,
                                       at::rand({3, h}) + 0.5,
                                       at::randn({3, h})};
  const auto run = [&](auto layer, c10::Device device, at::ScalarType dtype) {
    std::vector<at::Tensor> in;
    in.reserve(values.size());
    for (const at::Tensor& value : values) in.push_back(value.to(device).detach().requires_grad_());
    at::Tensor x = in[0];
    for (int depth = 0; depth < 2; ++depth)
      x = layer(inputs.with(x), in[1], {in[2], in[3], masks.to(device)}, {in[4], in[5], in[6], in[7]}, dtype);
    auto results = torch::autograd::grad({x}, in, {upstream.to(device)});
    results.push_back(x);
    return results;
  };
  const auto found = run(kernels::semantic_gru, gpu(), dtype_of(precision)),
             expected = run(kernels::plain::semantic_gru, at::kCPU, at::kFloat);
  for (std::size_t i = 0; i < found.size(); ++i) {
    CAPTURE(i);
    CHECK(relative_error(found[i], expected[i]) < tolerance_of(precision));
  }
}

TEST_CASE("Optimisers take the CPU's steps, whether or not the loss is scaled") {
  const bool scales_loss = GENERATE(false, true);
  for (const auto train :
       {weights_after_updates<AdamW>, weights_after_updates<BertAdam>, weights_after_updates<PlainDescent>})
    CHECK(relative_error(train(gpu(), scales_loss), train(at::kCPU, false)) < 1e-5);
}

TEST_CASE("An overflow skips the update and halves the scale, until no scale could cure it") {
  const at::Tensor weight = at::ones({2}, gpu()).requires_grad_();
  AdamW optimizer({{{{"weight", weight}}, 0.1, 0.5}});
  optimizer.scale_loss();
  const auto update = [&](double slope) {
    optimizer.backward(weight.to(at::kHalf).to(at::kFloat).sum() * slope);
    const auto norm = optimizer.clip_gradients(10).item<double>();
    optimizer.update(0, 1);
    optimizer.clear_gradients();
    return norm;
  };
  CHECK(update(1) == 0);  // 65,536 is just beyond fp16
  CHECK(optimizer.state().at("loss/scale").item<double>() == 32768);
  CHECK(weight.sum().item<double>() == 2);
  CHECK(optimizer.state().at("mean/weight").sum().item<double>() == 0);
  CHECK(std::abs(update(1) - std::sqrt(2)) < 1e-6);
  CHECK(std::abs(weight.sum().item<double>() - 1.7) < 1e-5);
  const double never = std::numeric_limits<double>::quiet_NaN();
  for (int halving = 0; halving < 15; ++halving) REQUIRE(update(never) == 0);
  CHECK(std::isnan(update(never)));
  CHECK(std::abs(weight.sum().item<double>() - 1.7) < 1e-5);
}

TEST_CASE("A prefetch reads each item once, keeps two batches and passes errors on") {
  std::atomic<int> reads = 0;
  const auto read = [&](std::int64_t item) {
    ++reads;
    if (item < 0) throw Error("unreadable");
    return at::full({4}, item, at::kByte);
  };
  Prefetch ahead(gpu());
  const auto get = [&](std::int64_t item) { return ahead.get(item, read).sum().item<std::int64_t>(); };
  ahead.start(std::vector<std::int64_t>{1, 2}, read);
  ahead.start(std::vector<std::int64_t>{3}, read);
  CHECK(get(2) + get(3) + get(2) == 28);
  CHECK(reads == 3);
  ahead.start(std::vector<std::int64_t>{-1}, read);
  CHECK_THROWS_WITH(get(-1), "unreadable");
  CHECK(get(1) == 4);
  CHECK(reads == 5);
}

TEST_CASE("Every family of towers gives the CPU's features") {
  const Precision precision = GENERATE(Precision::fp32, Precision::fp16, Precision::bf16);
  const at::NoGradGuard no_gradients;
  for (const char* name :
       {"towers/vit", "towers/dinov2", "towers/clip", "streams/timm-resnext", "streams/videomae"}) {
    CAPTURE(name, name_of(precision));
    const auto tower = load_visual_tower(Repository(test::fixture(name)), {});
    const int size = tower->preprocessing.resize.size;
    const at::Tensor pixels =
        at::randint(256, {std::max<std::int64_t>(tower->clip_frames, 2), size, size, 3}, at::kByte);
    const at::Tensor expected = tower->forward(pixels);
    tower->run_on({gpu(), precision});
    CHECK(relative_error(tower->forward(pixels.to(gpu())), expected) < tolerance_of(precision));
    CHECK(tower->identity() == tower->identity());  // or nothing would be found in the cache
  }
  const std::vector<std::string> texts{"Seorang laki-laki bermain gitar.", "", "a dog <|endoftext|> runs"};
  for (const char* name : {"bert", "distilbert", "xlm-roberta", "clip"}) {
    CAPTURE(name, name_of(precision));
    const auto tower = load_text_tower(test::tiny_tower(name), {});
    const Encoded expected = tower->forward(tower->tokenize(texts, 32));
    tower->run_on({gpu(), precision});
    const Encoded found = tower->forward(tower->tokenize(texts, 32));
    CHECK(relative_error(found.whole, expected.whole) < tolerance_of(precision));
    CHECK(relative_error(found.parts.rows, expected.parts.rows) < tolerance_of(precision));
    CHECK(tower->identity() == tower->identity());
  }
}
