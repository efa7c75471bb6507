#include <algorithm>
#include <memory>
#include <utility>

#include <ATen/ATen.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <vtx/core/progress.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/data/msvd.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/encoders/feature_files.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/io/shape.hpp>

namespace vtx::detail {

VTX_INLINE std::string feature_extension(const Path& path) {
  return boost::to_lower_copy(path.extension().string(), std::locale::classic());
}

VTX_INLINE at::Tensor read_npy_tensor(const Path& path) {
  const auto array = std::make_shared<xt::xarray<float>>(read_npy(path));
  const std::vector<std::int64_t> shape(array->shape().begin(), array->shape().end());
  return at::from_blob(array->data(), shape, [array](void*) {}, at::dtype(at::kFloat));
}

VTX_INLINE void collect_npy_files(const Path& folder, std::vector<Path>& paths) {
  for (const auto& entry : list_folder(folder)) {
    if (is_directory(entry.symlink_status())) {
      collect_npy_files(entry.path(), paths);
    } else if (feature_extension(entry.path()) == ".npy") {
      paths.push_back(entry.path());
    }
  }
}

VTX_INLINE FeatureFile open_feature_folder(const Path& folder) {
  FeatureFile file;
  std::vector<Path> paths;
  collect_npy_files(folder, paths);
  for (const Path& path : paths) {
    file.entries.push_back({path.lexically_relative(folder).replace_extension().string(), path.string()});
  }
  file.load = [all = std::move(paths)](std::size_t entry) { return read_npy_tensor(all[entry]); };
  return file;
}

// The clip of each row, from the list beside the array.
VTX_INLINE std::vector<std::string> read_row_ids(const Path& array, std::int64_t rows) {
  const Path own_list = Path(array).replace_extension(".ids.txt");
  for (const Path& list : {own_list, array.parent_path() / "ids.txt"}) {
    if (!std::filesystem::exists(list)) continue;
    std::vector<std::string> ids = read_ids(list);
    if (std::ssize(ids) != rows) {
      throw Error("{} has {} rows, but {} lists {} ids", array.string(), rows, list.string(), ids.size());
    }
    return ids;
  }
  if (rows != std::ssize(msvd::ids())) {
    throw Error("nothing says which clips the {} rows of {} belong to; list their ids, one a line, in {}",
                rows, array.string(), own_list.string());
  }
  note("{} has {} rows and no {}: reading them in MSVD's standard order", array.string(), rows,
       own_list.filename().string());
  return {msvd::ids().begin(), msvd::ids().end()};
}

VTX_INLINE FeatureFile open_feature_array(const Path& path) {
  const at::Tensor array = read_npy_tensor(path);
  if (array.dim() < 2) {
    throw Error("{} has the shape {}; a dataset's array is [clips, width] or [clips, frames, width]",
                path.string(), shape_text(array.sizes()));
  }
  FeatureFile file;
  for (std::string& id : read_row_ids(path, array.size(0))) {
    file.entries.push_back({std::move(id), std::format("{}[{}]", path.string(), file.entries.size())});
  }
  file.load = [array](std::size_t row) { return array[static_cast<std::int64_t>(row)]; };
  return file;
}

VTX_INLINE FeatureFile open_feature_file(const Path& path) {
  std::error_code failure;
  const auto status = std::filesystem::status(path, failure);
  if (failure) throw Error("cannot read the features {}: {}", path.string(), failure.message());
  if (is_directory(status)) return open_feature_folder(path);
  const std::string extension = feature_extension(path);
  if (extension == ".npy") return open_feature_array(path);
  if (extension == ".h5" || extension == ".hdf5" || extension == ".hdf") return open_hdf5_features(path);
  throw Error("cannot read the features {}: expected a .npy, .h5 or .hdf5 file, or a folder of .npy files",
              path.string());
}

}  // namespace vtx::detail
