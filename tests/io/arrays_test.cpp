#include <array>
#include <bit>
#include <cstring>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/random.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/io/safetensors.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

namespace {

constexpr std::array<float, 6> array_values{0.5F, -1, 2, 3, 0x1p-20F, 1024};
const std::vector<std::int64_t> array_shape{2, 3};
const std::string_view array_bytes(reinterpret_cast<const char*>(array_values.data()), sizeof array_values);

std::string safetensors_with(std::string_view header, std::size_t data_bytes) {
  const auto length = std::bit_cast<std::array<char, 8>>(header.size());
  return std::string(length.data(), length.size()).append(header).append(data_bytes, '\0');
}

}  // namespace

TEST_CASE("Safetensors written by Python are read, and a copy outlives the original") {
  std::optional<Safetensors> original(test::fixture("arrays/python.safetensors"));
  const Safetensors file = *original;
  original.reset();
  CHECK(file.metadata().at("format") == "pt");
  CHECK(file.tensors().at("weight").dtype == "F32");
  CHECK(file.tensors().at("weight").shape == array_shape);
  CHECK(file.tensors().at("weight").bytes == array_bytes);
  CHECK(file.tensors().at("steps").shape.empty());
  CHECK(file.tensors().at("none").bytes.empty());
}

TEST_CASE("Written safetensors come back equal and aligned") {
  const test::TemporaryFolder folder;
  write_safetensors(folder / "a", {{"a\"é", {"U8", {3}, "xyz"}}, {"b", {"F32", array_shape, array_bytes}}},
                    {{"step", "7"}});
  const Safetensors file(folder / "a");
  CHECK(file.tensors().at("a\"é").bytes == "xyz");
  CHECK(file.tensors().at("b").bytes == array_bytes);
  CHECK(std::bit_cast<std::uintptr_t>(file.tensors().at("b").bytes.data()) % 64 == 0);
  CHECK(file.metadata().at("step") == "7");
  CHECK_THROWS_WITH(write_safetensors(folder / "a", {{"b", {"F32", {5}, array_bytes}}}),
                    ContainsSubstring("shape [5] needs 20 bytes, but there are 24"));
}

TEST_CASE("Damaged safetensors name the file and the cause") {
  const test::TemporaryFolder folder;
  const auto tensor = [](std::string_view dtype, std::string_view shape, int begin, int end) {
    return std::format(R"({{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", dtype, shape, begin, end);
  };
  const auto alone = [](const std::string& entry, std::size_t bytes) {
    return safetensors_with("{\"w\":" + entry + "}", bytes);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "only 0 bytes"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"<!DOCTYPE html>", "another format"},
      {safetensors_with("{}      ", 0).substr(0, 12), "cut short"},
      {safetensors_with("{\"w\"", 0), "not valid JSON"},
      {alone("3", 0), "w: \"data_offsets\" is missing"},
      {alone(tensor("F32", "[2]", 0, 8), 7), "cut short"},
      {alone(tensor("F32", "[2]", 0, 8), 9), "1 bytes follow"},
      {alone(tensor("F32", "[2]", 8, 0), 8), "before its start"},
      {alone(tensor("F32", "[3]", 0, 8), 8), "needs 12 bytes"},
      {alone(tensor("F32", "[-1,-2]", 0, 8), 8), "impossible"},
      {alone(tensor("F32", "[4611686018427387904]", 0, 0), 0), "impossible"},
      {alone(tensor("F128", "[1]", 0, 16), 16), "F128 is not supported"},
      {alone(tensor("U8", "[4]", 0, 4) + ",\"v\":" + tensor("U8", "[4]", 2, 6), 6), "overlap"}};
  for (const auto& [bytes, cause] : cases) {
    CHECK_THROWS_WITH(Safetensors(folder.write("bad.safetensors", bytes)),
                      ContainsSubstring("bad.safetensors") && ContainsSubstring(cause));
  }
}

TEST_CASE("NumPy's float types and orders all read as the same array") {
  const test::TemporaryFolder folder;
  write_npy(folder / "own.npy", array_values, array_shape);
  for (const Path& path :
       {folder / "own.npy", test::fixture("arrays/half.npy"), test::fixture("arrays/double_fortran.npy"),
        test::fixture("arrays/float_big_endian.npy")}) {
    CAPTURE(path);
    const auto array = read_npy(path);
    CHECK(std::ranges::equal(array.shape(), std::array{2UZ, 3UZ}));
    CHECK(std::ranges::equal(std::span(array.data(), array.size()), array_values));
  }
  write_npy(folder / "empty.npy", {}, std::array<std::int64_t, 2>{0, 4});
  CHECK(read_npy(folder / "empty.npy").shape(1) == 4);
  write_npy(folder / "scalar.npy", std::array{1.5F}, {});
  CHECK(read_npy(folder / "scalar.npy")() == 1.5F);
  CHECK_THROWS_WITH(read_npy(test::fixture("arrays/integers.npy")), ContainsSubstring("it holds '<i8'"));
  CHECK_THROWS_WITH(write_npy(folder / "own.npy", array_values, {}), ContainsSubstring("needs 4 bytes"));
}

TEST_CASE("Every truncation of an array file is refused, and any changed byte is read or refused") {
  const test::TemporaryFolder folder;
  const auto check = [&](const char* name, auto read) {
    const std::string whole = read_bytes(test::fixture("arrays") / name);
    Random random{1};
    for (std::size_t size = 0; size < whole.size(); ++size) {
      CHECK_THROWS_AS(read(folder.write(name, whole.substr(0, size))), Error);
      std::string changed = whole;
      changed[size] = static_cast<char>(random.below(128));
      try {
        read(folder.write(name, changed));
      } catch (const Error& failure) {
        CHECK_THAT(failure.what(), ContainsSubstring(name));
      }
    }
  };
  check("double_fortran.npy", read_npy);
  check("python.safetensors", [](const Path& path) { return Safetensors(path); });
}
