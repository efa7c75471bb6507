#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <vtx/core/random.hpp>
#include <vtx/nn/pytorch_file.hpp>

#include "support/files.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace vtx;

TEST_CASE("Both layouts of torch.save give the tensors that safetensors does") {
  const Path file = test::fixture("pytorch") / GENERATE("zipped.bin", "streamed.bin");
  CHECK(fingerprint(read_pytorch_tensors(file)) ==
        fingerprint(read_tensors(test::fixture("pytorch/state.safetensors")).tensors));
}

TEST_CASE("A pickle that calls a function is refused, and the function is not called") {
  const test::TemporaryFolder folder;
  const std::string target = folder / "made";
  std::string pickle = std::string("N.N.N.}X\1\0\0\0wcos\nmkdir\nX", 24) + static_cast<char>(target.size());
  pickle += std::string(3, '\0') + target + "\x85Rs.";
  CHECK_THROWS_WITH(read_pytorch_tensors(folder.write("model.bin", pickle)),
                    ContainsSubstring("'w' is not a tensor"));
  CHECK(!std::filesystem::exists(target));
}

TEST_CASE("A cut or altered PyTorch file is an error that names it, or stays within its values") {
  const test::TemporaryFolder folder;
  const std::string sound = read_bytes(test::fixture("pytorch") / GENERATE("zipped.bin", "streamed.bin"));
  Random random{1};
  for (int trial = 0; trial < 200; ++trial) {
    CHECK_THROWS_WITH(
        read_pytorch_tensors(folder.write("cut.bin", sound.substr(0, random.below(sound.size())))),
        ContainsSubstring("cut.bin"));
    std::string altered = sound;
    altered[random.below(1500)] = static_cast<char>(random.next());
    try {
      fingerprint(read_pytorch_tensors(folder.write("altered.bin", altered)));
    } catch (const Error& failure) {
      CHECK_THAT(failure.what(), ContainsSubstring("altered.bin"));
    }
  }
}
