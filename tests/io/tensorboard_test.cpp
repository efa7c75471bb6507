#include <vector>

#include <boost/algorithm/hex.hpp>
#include <catch2/catch_test_macros.hpp>

#include <vtx/io/tensorboard.hpp>

using namespace vtx;

// The bytes are those of TensorBoard 2.22's RecordWriter for the same two Event messages.
TEST_CASE("Events are written as TensorBoard writes them") {
  const std::vector<TaggedScalar> scalars{{"a/b", 0.5}, {"c", -3}};
  CHECK(boost::algorithm::hex_lower(tensorboard_start(1.5) + tensorboard_event(2.25, 300, scalars)) ==
        "1800000000000000a37f4b2209000000000000f83f1a0d627261696e2e4576656e743a322a28646c"
        "2400000000000000422b804d09000000000000024010ac022a160a0a0a03612f62150000003f0a080a016315000040c00c67"
        "1302");
}
