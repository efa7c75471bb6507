#include <limits>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include <vtx/data/msvd.hpp>
#include <vtx/encoders/imported_features.hpp>
#include <vtx/io/npy.hpp>

#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace vtx;
using Catch::Matchers::ContainsSubstring;

namespace {

Path save_array(const Path& path, const at::Tensor& array) {
  write_npy(path, std::span(array.const_data_ptr<float>(), array.numel()), array.sizes(), Durability::cached);
  return path;
}

at::Tensor imported_rows(const Path& path, const std::vector<std::string>& ids) {
  Problems problems;
  at::Tensor rows = ImportedFeatures(path).read(ids, problems);
  problems.throw_if_any(path.string());
  return rows;
}

}  // namespace

TEST_CASE("A dataset's array is matched to clips by the id list beside it") {
  const test::TemporaryFolder folder;
  const at::Tensor frames = at::randn({3, 4, 5});
  const Path array = save_array(folder / "eco.npy", frames);
  CHECK_THROWS_WITH(ImportedFeatures(array),
                    ContainsSubstring("list their ids") && ContainsSubstring("eco.ids.txt"));

  folder.write("ids.txt", "a\nb\n");
  CHECK_THROWS_WITH(ImportedFeatures(array),
                    ContainsSubstring("has 3 rows") && ContainsSubstring("lists 2 ids"));

  folder.write("eco.ids.txt", "\xEF\xBB\xBFvideo_id\r\nc.mp4\r\n\r\n-a\r\nb\r\n");
  CHECK(test::distance(imported_rows(array, {"b", "c"}), at::stack({frames[2], frames[0]}).mean(1)) < 1e-6);
  CHECK_THROWS_WITH(imported_rows(array, {"d"}), ContainsSubstring("eco.npy has no features for the clip d"));

  folder.write("eco.ids.txt", "a\nb\na\n");
  CHECK_THROWS_WITH(imported_rows(array, {"a"}),
                    ContainsSubstring("eco.npy[0] and") && ContainsSubstring("eco.npy[2]"));
}

TEST_CASE("An array of 1,970 rows without a list is MSVD's, and serves no other dataset") {
  const test::TemporaryFolder folder;
  const Path array = save_array(folder / "v.npy", at::arange(1970, at::kFloat).unsqueeze(1));
  CHECK(imported_rows(array, {std::string(msvd::ids()[1300])}).item<float>() == 1300);
  CHECK_THROWS_WITH(imported_rows(array, {"video0"}), ContainsSubstring("no features for the clip video0"));
}

TEST_CASE("A folder holds one array for each clip") {
  const test::TemporaryFolder folder;
  const at::Tensor frames = at::randn({3, 5}), mean = frames.mean(0);
  save_array(folder / "a.npy", frames);
  save_array(folder / "b.mp4.NPY", mean);
  save_array(folder / "day 1/c.npy", frames.view({3, 5, 1, 1}));
  save_array(folder / "vid1.npy", frames.unsqueeze(0));
  folder.write("._a.npy", "what macOS leaves on other disks");
  const std::vector<std::string> ids{"a", "b", "c", "day 1/c", "vid1", std::string(msvd::ids()[0])};
  CHECK(test::distance(imported_rows(folder.path(), ids), mean.expand({6, 5})) < 1e-6);

  save_array(folder / "day 2/c.npy", frames);
  CHECK_THROWS_WITH(imported_rows(folder.path(), {"c"}),
                    ContainsSubstring("both hold features for the clip c"));
}

TEST_CASE("Every faulty clip is named with its file, and the others are read") {
  const test::TemporaryFolder folder;
  save_array(folder / "a.npy", at::ones({2, 7}));
  save_array(folder / "b.npy", at::full({4}, std::numeric_limits<float>::infinity()));
  save_array(folder / "c.npy", at::ones({0, 4}));
  save_array(folder / "d.npy", at::ones({2, 3, 4}));
  folder.write("e.npy", "cut short");
  save_array(folder / "f.npy", at::ones({4}));
  Problems problems;
  const at::Tensor rows =
      ImportedFeatures(folder.path()).read(std::vector<std::string>{"a", "b", "c", "d", "e", "f"}, problems);
  const auto messages = problems.list();
  REQUIRE(messages.size() == 5);
  CHECK_THAT(messages[0],
             ContainsSubstring("a.npy: the features of the clip a are 7 wide, and the others 4"));
  CHECK_THAT(messages[1], ContainsSubstring("b.npy: the features of the clip b hold NaN or infinity"));
  CHECK_THAT(messages[2], ContainsSubstring("c.npy has the shape [0, 4]"));
  CHECK_THAT(messages[3], ContainsSubstring("d.npy has the shape [2, 3, 4]"));
  CHECK_THAT(messages[4], ContainsSubstring("e.npy"));
  CHECK(rows.sum(1).equal(at::tensor({0.F, 0.F, 0.F, 0.F, 0.F, 4.F})));
}

TEST_CASE("What holds no features is refused") {
  const test::TemporaryFolder folder;
  CHECK_THROWS_WITH(ImportedFeatures(folder.path()), ContainsSubstring("holds no features"));
  CHECK_THROWS_WITH(ImportedFeatures(folder / "absent.npy"), ContainsSubstring("No such file"));
  CHECK_THROWS_WITH(ImportedFeatures(folder.write("v.pkl", "x")), ContainsSubstring("expected a .npy"));
  CHECK_THROWS_WITH(ImportedFeatures(save_array(folder / "one.npy", at::ones({4}))),
                    ContainsSubstring("[clips, width]"));
  CHECK_THROWS_WITH(ImportedFeatures(folder.write("v.h5", "x")), ContainsSubstring("HDF5"));
}

#ifdef VTX_WITH_HDF5
TEST_CASE("HDF5 holds one dataset for each clip") {
  const Path file = test::fixture("streams/features.h5");
  CHECK(imported_rows(file, {"a", "b", "c"})
            .equal(at::tensor({2.F, 4.F, 6.F, 1.F, 2.F, 3.F, 4.F, 8.F, 12.F}).view({3, 3})));
  for (const auto& [id, message] :
       {std::pair{"wide", "features.h5:/wide: the features of the clip wide are 4 wide"},
        {"nan", "NaN"},
        {"text", "does not hold numbers"},
        {"link", "no features for the clip link"},
        {"outside", "in another file"},
        {"unwritten", "no values were written"},
        {"vast", "each dataset must hold one clip"}}) {
    CHECK_THROWS_WITH(imported_rows(file, {id}), ContainsSubstring(message));
  }

  const test::TemporaryFolder folder;
  const std::string bytes = read_bytes(file);
  CHECK_THROWS_WITH(ImportedFeatures(folder.write("half.h5", bytes.substr(0, bytes.size() / 2))),
                    ContainsSubstring("half.h5 as HDF5: truncated"));
}
#endif
