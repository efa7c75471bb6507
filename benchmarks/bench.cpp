// Kernel microbenchmarks: each tuned kernel against its plain LibTorch form, at the towers' sizes.
//
//   ./run bench [--only TEXT] [--precision fp32|bf16|int8] [--threads N] [--json]
#include <iostream>

#include <ATen/ATen.h>

#include <vtx/core/json.hpp>
#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/convolution.hpp>
#include <vtx/kernels/norm.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/kernels/row_product.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/kernels/semantic_gru.hpp>
#include <vtx/kernels/token_merging.hpp>
#include <vtx/kernels/word_table.hpp>
#include <vtx/report/table.hpp>

#include "timing.hpp"

namespace {

using namespace vtx;

struct Case {
  std::string name;
  double operations;
  std::function<void()> tuned, plain;
};

Case linear_case(const std::string& name, std::int64_t rows, std::int64_t in, std::int64_t out,
                 Precision precision, kernels::LinearOptions options = {}) {
  const auto dtype = dtype_of(precision);
  const kernels::LinearOptions unrounded = options;  // the plain int8 form is a reference, not a rival
  options.int8 = precision == Precision::int8;
  const at::Tensor x = at::randn({rows, in}).to(dtype), weight = at::randn({out, in}),
                   bias = at::randn({out});
  const at::Tensor converted = weight.to(dtype);
  const auto packed = std::make_shared<kernels::PackedWeights>();
  return {std::format("{} {}x{}x{}", name, rows, in, out), 2.0 * static_cast<double>(rows * in * out),
          [=] { kernels::linear(x, weight, bias, *packed, options); },
          [=] { kernels::plain::linear(x, converted, bias, unrounded); }};
}

Case attention_case(std::int64_t count, std::int64_t length, std::int64_t heads, std::int64_t width,
                    at::ScalarType dtype) {
  const Ragged all = Ragged::of_equal(at::randn({count, length, 3 * width}).to(dtype));
  const auto qkv = all.rows.chunk(3, 1);
  const auto with = [=](auto kernel) {
    return [=] { kernel(all.with(qkv[0]), all.with(qkv[1]), qkv[2], heads, false); };
  };
  return {std::format("attention {}x{}x{}", count, length, width),
          4.0 * static_cast<double>(count * length * length * width), with(kernels::attention),
          with(kernels::plain::attention)};
}

Case norm_case(std::int64_t rows, std::int64_t width, at::ScalarType dtype) {
  const at::Tensor x = at::randn({rows, width}), gain = at::randn({width});
  const auto with = [=](auto kernel) { return [=] { kernel(x, gain, gain, 1e-6, dtype); }; };
  return {std::format("layer norm {}x{}", rows, width), 7.0 * static_cast<double>(rows * width),
          with(kernels::layer_norm), with(kernels::plain::layer_norm)};
}

Case proportional_attention_case(std::int64_t count, std::int64_t length, at::ScalarType dtype) {
  const Ragged all = Ragged::of_equal(at::randn({count, length, 768}).to(dtype));
  const at::Tensor sizes = at::randint(1, 4, {count * length}, at::kFloat);
  const auto with = [=](auto kernel) { return [=] { kernel(all, all, all.rows, 12, sizes); }; };
  return {std::format("proportional attention {}x{}x768", count, length),
          4.0 * static_cast<double>(count * length * length * 768), with(kernels::proportional_attention),
          with(kernels::plain::proportional_attention)};
}

Case merging_case(std::int64_t count, std::int64_t length, at::ScalarType dtype) {
  const kernels::SizedTokens tokens{at::randn({count, length, 768}), at::ones({count, length})};
  const at::Tensor keys = at::randn({count, length, 12, 64}).to(dtype);
  const auto with = [=](auto kernel) { return [=] { kernel(tokens, keys, 14); }; };
  return {std::format("token merging {}x{}x768", count, length),
          static_cast<double>(count * length * (32 * length + 768)), with(kernels::merge_tokens),
          with(kernels::plain::merge_tokens)};
}

at::Tensor random_images(std::int64_t channels, std::int64_t side, at::ScalarType dtype) {
  return at::randn({4, side, side, channels}).to(dtype).permute({0, 3, 1, 2});
}

Case convolution_case(std::int64_t channels, std::int64_t side, at::ScalarType dtype) {
  const at::Tensor x = random_images(channels, side, dtype), weight = at::randn({channels, channels, 3, 3}),
                   bias = at::randn({channels}), converted = weight.to(dtype);
  const auto packed = std::make_shared<kernels::PackedConvolution>();
  return {std::format("convolution 4x{}x{}x{}", channels, side, side),
          18.0 * static_cast<double>(x.numel() * channels),
          [=] { kernels::convolution(x, weight, bias, *packed); },
          [=] { kernels::plain::convolution(x, converted, bias); }};
}

Case max_pool_case(at::ScalarType dtype) {
  const at::Tensor x = random_images(64, 112, dtype);
  return {"max pool 4x64x112x112", 2.0 * static_cast<double>(x.numel()), [=] { kernels::max_pool(x); },
          [=] { kernels::plain::max_pool(x); }};
}

Case row_product_case(std::int64_t rows, std::int64_t in, std::int64_t out, at::ScalarType dtype) {
  const at::Tensor x = at::randn({rows, in}), weight = at::randn({in, out}), mask = at::rand({rows, in});
  const auto with = [=](auto kernel) { return [=] { kernel(x, weight, dtype, mask); }; };
  return {std::format("masked product {}x{}x{}", rows, in, out), 2.0 * static_cast<double>(rows * in * out),
          with(kernels::row_product), with(kernels::plain::row_product)};
}

Case gru_case(std::int64_t count, std::int64_t length, at::ScalarType dtype) {
  constexpr std::int64_t hidden = 512, factor = 64;
  const Ragged inputs = Ragged::of_equal(at::randn({count, length, hidden}));
  const at::Tensor state = at::zeros({count, hidden});
  const kernels::GruContext context{at::rand({count, 6, factor}), at::randn({count, 3, hidden}),
                                    at::ones({count, 6, hidden})};
  const kernels::GruWeights weights{at::randn({6, hidden, factor}), at::randn({6, factor, hidden}),
                                    at::ones({3, hidden}), at::zeros({3, hidden})};
  const auto with = [=](auto kernel) { return [=] { kernel(inputs, state, context, weights, dtype); }; };
  return {std::format("semantic GRU {}x{}x{}", count, length, hidden),
          24.0 * static_cast<double>(count * length * hidden * factor), with(kernels::semantic_gru),
          with(kernels::plain::semantic_gru)};
}

Case word_loss_case(std::int64_t rows, std::int64_t words, at::ScalarType dtype) {
  const at::Tensor vectors = 0.1 * at::randn({words, 300}), queries = at::randn({rows, 300}).requires_grad_(),
                   targets = at::randint(words, {rows}, at::kLong);
  const kernels::WordTable table(vectors, dtype);
  return {std::format("word loss and gradient {}x300x{}", rows, words),
          1200.0 * static_cast<double>(rows * words),
          [=] { table.cross_entropy(queries, targets).sum().backward(); },
          [=] { kernels::plain::word_cross_entropy(queries, vectors, targets, dtype).sum().backward(); }};
}

void bench(Arguments arguments) {
  RuntimeOptions options{.device = "cpu"};
  std::string only;
  bool json = false;
  CommandLine line("bench [OPTIONS]", "Times each tuned kernel against its plain LibTorch form.");
  options.add_to(line);
  line.option("only", only, "Run the kernels whose names contain this")
      .flag("json", json, "Print JSON")
      .parse(arguments);
  const Precision precision = options.start().precision;
  const auto dtype = dtype_of(precision);

  Table table{.title = std::format("Kernels in {}", name_of(precision)),
              .columns = {"Kernel", "Tuned, µs", "GFLOP/s", "Plain, µs", "Ratio"}};
  JsonObject figures;
  for (const Case& each :
       {linear_case("linear", 788, 768, 2304, precision),
        linear_case("linear + GELU", 788, 768, 3072, precision, {.activation = kernels::Activation::gelu}),
        linear_case("linear + residual", 788, 3072, 768, precision, {.residual = at::zeros({788, 768})}),
        linear_case("linear + GELU", 771, 384, 1536, precision, {.activation = kernels::Activation::gelu}),
        linear_case("linear", 12, 768, 3072, precision), attention_case(4, 197, 12, 768, dtype),
        attention_case(12, 50, 12, 768, dtype), attention_case(48, 16, 12, 384, dtype),
        proportional_attention_case(6, 127, dtype), merging_case(6, 197, dtype), norm_case(788, 768, dtype),
        convolution_case(128, 28, dtype), max_pool_case(dtype), row_product_case(1024, 300, 512, dtype),
        gru_case(128, 8, dtype), word_loss_case(1024, 12596, dtype)}) {
    if (!each.name.contains(only)) continue;
    const double tuned_s = median_seconds(each.tuned), plain_s = median_seconds(each.plain);
    figures[each.name] = {{"tuned_s", tuned_s}, {"plain_s", plain_s}, {"ratio", plain_s / tuned_s}};
    table.rows.push_back({each.name, std::format("{:.0f}", tuned_s * 1e6),
                          std::format("{:.0f}", each.operations / tuned_s / 1e9),
                          std::format("{:.0f}", plain_s * 1e6), std::format("{:.2f}", plain_s / tuned_s)});
  }
  std::cout << (json ? format_json(figures) + "\n" : format_table(table));
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, bench); }
