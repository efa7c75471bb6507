#include <vtx/encoders/feature_files.hpp>

#ifdef VTX_WITH_HDF5

#include <array>
#include <memory>
#include <mutex>
#include <utility>

#include <ATen/ops/empty.h>
#include <hdf5.h>

namespace vtx::detail {

// Most builds of the library are not thread-safe, and it prints its errors unless told not to.
VTX_INLINE std::unique_lock<std::recursive_mutex> use_hdf5() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

// The innermost cause is the most specific.
[[noreturn]] VTX_INLINE void throw_hdf5_failure(const std::string& place) {
  std::string reason;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_DOWNWARD,
      [](unsigned /*depth*/, const H5E_error2_t* error, void* out) {
        if (error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
        return 0;
      },
      &reason);
  throw Error("cannot read {} as HDF5: {}", place, reason);
}

// Owns an identifier of any kind.
class Hdf5Handle {
 public:
  Hdf5Handle(hid_t id, const std::string& place) : id_(id) {
    if (id < 0) throw_hdf5_failure(place);
  }
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  ~Hdf5Handle() {
    const auto lock = use_hdf5();
    H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

// Hard links only: the other kinds can lead into other files.
VTX_INLINE std::vector<std::string> list_hdf5_datasets(hid_t file, const std::string& place) {
  std::vector<std::string> names;
  const auto visit = [](hid_t root, const char* name, const H5L_info2_t* link, void* out) {
    if (link->type != H5L_TYPE_HARD) return 0;
    H5O_info2_t object;
    if (H5Oget_info_by_name3(root, name, &object, H5O_INFO_BASIC, H5P_DEFAULT) < 0) return -1;
    if (object.type == H5O_TYPE_DATASET) static_cast<std::vector<std::string>*>(out)->emplace_back(name);
    return 0;
  };
  if (H5Lvisit2(file, H5_INDEX_NAME, H5_ITER_INC, visit, &names) < 0) throw_hdf5_failure(place);
  return names;
}

VTX_INLINE at::Tensor read_hdf5_dataset(hid_t file, const FeatureFile::Entry& entry) {
  const auto lock = use_hdf5();
  const std::string& place = entry.place;
  const Hdf5Handle dataset(H5Dopen2(file, entry.name.c_str(), H5P_DEFAULT), place);
  const Hdf5Handle storage(H5Dget_create_plist(dataset), place), type(H5Dget_type(dataset), place);
  if (H5Pget_layout(storage) == H5D_VIRTUAL || H5Pget_external_count(storage) != 0) {
    throw Error("{} keeps its values in another file, which vtx does not follow; copy them in", place);
  }
  if (const auto kind = H5Tget_class(type); kind != H5T_FLOAT && kind != H5T_INTEGER) {
    throw Error("{} does not hold numbers", place);
  }

  const Hdf5Handle space(H5Dget_space(dataset), place);
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  if (rank < 0) throw_hdf5_failure(place);
  double count = 1;
  for (int i = 0; i < rank; ++i) count *= static_cast<double>(std::max<hsize_t>(sizes[i], 1));
  if (count > max_hdf5_values_per_clip) {
    throw Error("{} has more than {} values; each dataset must hold one clip", place,
                max_hdf5_values_per_clip);
  }
  if (H5Dget_storage_size(dataset) == 0) throw Error("{} was created, but no values were written", place);
  at::Tensor values = at::empty(std::vector<std::int64_t>(sizes.begin(), sizes.begin() + rank), at::kFloat);
  if (H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data_ptr()) < 0) {
    throw_hdf5_failure(place);
  }
  return values;
}

VTX_INLINE FeatureFile open_hdf5_features(const Path& path) {
  const auto lock = use_hdf5();
  const auto handle =
      std::make_shared<const Hdf5Handle>(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), path.string());
  FeatureFile file;
  for (const std::string& name : list_hdf5_datasets(*handle, path.string())) {
    file.entries.push_back({name, std::format("{}:/{}", path.string(), name)});
  }
  file.load = [handle, entries = file.entries](std::size_t entry) {
    return read_hdf5_dataset(*handle, entries[entry]);
  };
  return file;
}

}  // namespace vtx::detail

#else

namespace vtx::detail {

VTX_INLINE FeatureFile open_hdf5_features(const Path& /*path*/) {
  throw_missing_component("HDF5", "Reading HDF5");
}

}  // namespace vtx::detail

#endif
