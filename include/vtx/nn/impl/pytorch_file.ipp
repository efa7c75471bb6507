#include <map>
#include <string>
#include <vector>

#include <ATen/ATen.h>
#include <caffe2/serialize/inline_container.h>

#include <vtx/io/pickle.hpp>
#include <vtx/nn/pytorch_file.hpp>

namespace vtx {
namespace detail {

// A tensor as the pickle describes it: a view of the storage under `key`.
struct PickledTensor {
  std::string name, key;
  at::ScalarType dtype;
  std::int64_t offset;
  std::vector<std::int64_t> sizes, strides;
};

VTX_INLINE std::vector<PickledTensor> pickled_tensors(const Pickle& pickle) {
  using Kind = Pickle::Kind;
  const std::map<std::string_view, at::ScalarType> dtypes{
      {"torch\nFloatStorage", at::kFloat},       {"torch\nHalfStorage", at::kHalf},
      {"torch\nBFloat16Storage", at::kBFloat16}, {"torch\nDoubleStorage", at::kDouble},
      {"torch\nLongStorage", at::kLong},         {"torch\nBoolStorage", at::kBool}};
  const auto integers = [&](const Pickle::Node& tuple) {
    if (tuple.items.size() > 8) throw Error("a tensor has more than 8 dimensions");
    std::vector<std::int64_t> values(tuple.items.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = pickle.item(tuple, i, Kind::integer).integer;
    return values;
  };

  std::vector<PickledTensor> tensors;
  const auto& entries = pickle.root().entries;
  for (std::size_t i = 0; i + 1 < entries.size(); i += 2) {
    const std::string_view name = pickle[entries[i]].text;
    const Pickle::Node& value = pickle[entries[i + 1]];
    if (value.kind != Kind::call ||
        pickle.item(value, 0, Kind::global).text != "torch._utils\n_rebuild_tensor_v2") {
      throw Error("'{:.80}' is not a tensor", name);
    }
    // (storage, offset, sizes, strides, …), where the storage is ("storage", type, key, …).
    const auto& arguments = pickle.item(value, 1, Kind::sequence);
    const auto& storage = pickle.item(pickle.item(arguments, 0, Kind::persistent_id), 0, Kind::sequence);
    const auto dtype = dtypes.find(pickle.item(storage, 1, Kind::global).text);
    if (dtype == dtypes.end()) throw Error("'{:.80}' has an unsupported type", name);
    tensors.push_back({std::string(name.substr(0, 1024)),
                       std::string(pickle.item(storage, 2, Kind::text).text.substr(0, 64)), dtype->second,
                       pickle.item(arguments, 1, Kind::integer).integer,
                       integers(pickle.item(arguments, 2, Kind::sequence)),
                       integers(pickle.item(arguments, 3, Kind::sequence))});
  }
  if (tensors.empty()) throw Error("it holds no tensors");
  return tensors;
}

using PickledStorages = std::map<std::string, at::Tensor>;  // bytes, by key

VTX_INLINE TensorMap view_storages(const std::vector<PickledTensor>& described,
                                   const PickledStorages& storages) {
  TensorMap tensors;
  for (const auto& [name, key, dtype, offset, sizes, strides] : described) {
    if (!storages.contains(key)) throw Error("the values of '{}' are missing", name);
    tensors[name] =
        storages.at(key).view(dtype).as_strided(sizes, strides, offset);  // which checks the bounds
  }
  return tensors;
}

VTX_INLINE TensorMap read_zipped_state(const Path& path, std::size_t file_bytes) {
  caffe2::serialize::PyTorchStreamReader archive(path.string());
  const auto record = [&](const std::string& name) {
    const std::size_t size = archive.getRecordSize(name);
    if (size > file_bytes)
      throw Error("its records are larger than the file");  // torch.save does not compress
    file_bytes -= size;
    at::Tensor bytes = at::empty({static_cast<std::int64_t>(size)}, at::kByte);
    if (size > 0) archive.getRecord(name, bytes.data_ptr(), size);
    return bytes;
  };
  const at::Tensor index = record("data.pkl");
  std::string_view index_bytes(static_cast<const char*>(index.const_data_ptr()), index.nbytes());
  const auto described = pickled_tensors(Pickle(index_bytes));
  PickledStorages storages;
  for (const PickledTensor& tensor : described) {
    if (!storages.contains(tensor.key)) storages[tensor.key] = record("data/" + tensor.key);
  }
  return view_storages(described, storages);
}

// Pickles of a magic number, a version, the writer's system, the state and its storages' keys; then each
// storage, as a count and its values.
VTX_INLINE TensorMap read_streamed_state(std::string_view bytes) {
  for (int preamble = 0; preamble < 3; ++preamble) [[maybe_unused]]
    const Pickle skipped(bytes);
  const auto described = pickled_tensors(Pickle(bytes));
  std::map<std::string, std::size_t> element_bytes;
  for (const PickledTensor& tensor : described) element_bytes[tensor.key] = at::elementSize(tensor.dtype);

  const Pickle keys(bytes);
  PickledStorages storages;
  for (const std::size_t item : keys.root().items) {
    const std::string key(keys[item].text);
    const std::size_t count = take_little_endian(bytes, 8);
    if (!element_bytes.contains(key) || count > bytes.size()) throw Error("a storage is cut off or unknown");
    const std::string_view values = take_bytes(bytes, count * element_bytes[key]);
    storages[key] = at::from_blob(const_cast<char*>(values.data()), {std::ssize(values)}, at::kByte).clone();
  }
  return view_storages(described, storages);
}

}  // namespace detail

VTX_INLINE TensorMap read_pytorch_tensors(const Path& path) {
  const MappedFile file(path);
  const auto refusal = [&](const char* reason) {
    return Error("{} is not a readable PyTorch state dictionary: {}", path.string(), reason);
  };
  try {
    return file.bytes().starts_with("PK") ? detail::read_zipped_state(path, file.bytes().size())
                                          : detail::read_streamed_state(file.bytes());
  } catch (const Error& failure) {
    throw refusal(failure.what());
  } catch (const c10::Error& failure) {
    throw refusal(failure.what_without_backtrace());
  }
}

}  // namespace vtx
