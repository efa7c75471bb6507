#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/kernels/bilinear_pooling.hpp>
#include <vtx/kernels/blocked.hpp>
#include <vtx/kernels/deferred_gradient.hpp>
#include <vtx/kernels/dispatch.hpp>

namespace vtx::kernels {

#ifdef VTX_WITH_KERNELS

struct BilinearPooling::Memory {
  template <class T>
  struct Operands {
    simd::Panels<T> forward, backward;  // Wᵀ and W
  };

  Ragged items;
  BilinearWeights weights;
  at::ScalarType dtype;
  std::tuple<Operands<float>, Operands<hwy::bfloat16_t>> by_type = {};
  // Each clip has its own sums for W, b and w, so that no sum's order depends on the threads.
  at::Tensor d_items = {}, d_weights = {};

  std::int64_t width() const { return items.rows.size(1) / 2; }
  std::int64_t head_width() const { return weights.inner.size(1); }
  std::int64_t inner() const { return weights.inner.size(0); }
  std::int64_t heads() const { return width() / head_width(); }

  std::vector<at::Tensor> take_gradients() {
    const at::Tensor totals = std::exchange(d_weights, {}).sum(0);
    const auto parts = totals.split_with_sizes({weights.inner.numel(), inner(), inner()});
    return {std::exchange(d_items, {}), parts[0].view_as(weights.inner).clone(), parts[1].clone(),
            parts[2].clone()};
  }
};

namespace simd {

// The work on one clip, a query at a time. Its matrices have a row for each item and head.
template <class T>
class ClipPooling {
 public:
  ClipPooling(const BilinearPooling::Memory& memory, std::int64_t clip)
      : memory_(memory),
        operands_(std::get<BilinearPooling::Memory::Operands<T>>(memory.by_type)),
        clip_(clip),
        count_(memory.items.length(clip)),
        width_(memory.width()),
        heads_(memory.heads()),
        head_width_(memory.head_width()),
        inner_(memory.inner()),
        items_(RowView<float>::of(memory.items.rows).from(memory.items.offsets[clip], 0)),
        bias_(data<float>(memory.weights.inner_bias)),
        score_(data<float>(memory.weights.score)),
        products_(hwy::AllocateAligned<T>(count_ * width_)),
        hidden_(hwy::AllocateAligned<float>(count_ * heads_ * inner_)),
        shares_(heads_ * round_up(count_, lanes)),
        context_(width_) {}

  void forward(const float* query, const float* mask, float* mixed, float* pooled) {
    attend(query, mask);
    each(width_, [&](auto i, auto n) {
      store(hn::Mul(load(query + width_ + i, n), load(&context_[i], n)), mixed + i, n);
    });
    each(heads_ * inner_, [&](auto j, auto n) {
      Floats sums = hn::Zero(floats);
      for (std::int64_t item = 0; item < count_; ++item) sums = hn::Add(sums, load(hidden(item, 0) + j, n));
      store(hn::Mul(sums, per_item()), pooled + j, n);
    });
  }

  // Runs the forward pass again, which costs less than fetching what it found.
  void backward(const float* query, const float* mask, const float* d_mixed, const float* d_pooled,
                float* d_query) {
    attend(query, mask);
    const std::int64_t rows = count_ * heads_;
    const auto d_hidden = hwy::AllocateAligned<T>(rows * inner_);
    const auto d_products = hwy::AllocateAligned<float>(count_ * width_);
    std::vector<float> d_context(width_);
    each(width_, [&](auto i, auto n) {
      store(hn::Mul(load(d_mixed + i, n), load(&context_[i], n)), d_query + width_ + i, n);
      store(hn::Mul(load(d_mixed + i, n), load(query + width_ + i, n)), &d_context[i], n);
    });
    for (std::int64_t head = 0; head < heads_; ++head) {
      through_softmax(head, &d_context[head * head_width_]);
      through_scores(head, mask, d_pooled, d_hidden.get());
    }
    operands_.backward.multiply({d_hidden.get(), inner_}, rows, {d_products.get(), head_width_});
    sum_outer_products<T>(rows, inner_, head_width_, RowView<T>{d_hidden.get(), inner_},
                          RowView<T>{products_.get(), head_width_},
                          {d_weights(), head_width_, /*accumulate=*/true});
    const RowView<float> d_keys = d_items();
    each(width_, [&](auto i, auto n) {
      const Floats q = load(query + i, n);
      Floats sums = hn::Zero(floats);
      for (std::int64_t item = 0; item < count_; ++item) {
        const Floats slope = load(&d_products[item * width_ + i], n);
        sums = hn::MulAdd(slope, load(items_[item] + i, n), sums);
        store(hn::MulAdd(slope, q, load(d_keys[item] + i, n)), d_keys[item] + i, n);
      }
      store(sums, d_query + i, n);
    });
  }

 private:
  // Calls `work(first, left)` for each vector of `size` values.
  template <class Work>
  static HWY_INLINE void each(std::int64_t size, const Work& work) {
    std::int64_t i = 0;
    for (; i + lanes <= size; i += lanes) work(i, std::integral_constant<std::int64_t, lanes>());
    if (i < size) work(i, size - i);
  }

  static HWY_INLINE float dot(const float* a, const float* b, std::int64_t size) {
    Floats sums = hn::Zero(floats);
    each(size, [&](auto i, auto n) { sums = hn::MulAdd(load(a + i, n), load(b + i, n), sums); });
    return hn::ReduceSum(floats, sums);
  }

  Floats per_item() const { return hn::Set(floats, 1 / static_cast<float>(count_)); }
  float* hidden(std::int64_t item, std::int64_t head) { return &hidden_[(item * heads_ + head) * inner_]; }
  float* shares(std::int64_t head) { return &shares_[head * round_up(count_, lanes)]; }
  float* d_weights() const { return RowView<float>::of(memory_.d_weights)[clip_]; }
  RowView<float> d_items() const {
    return RowView<float>::of(memory_.d_items).from(memory_.items.offsets[clip_], 0);
  }

  // Leaves m in `hidden_`, the softmax in `shares_` and the mixed values in `context_`.
  void attend(const float* query, const float* mask) {
    for (std::int64_t item = 0; item < count_; ++item) {
      each(width_, [query, key = items_[item], to = &products_[item * width_]](auto i, auto n) {
        store(hn::Mul(load(query + i, n), load(key + i, n)), to + i, n);
      });
    }
    operands_.forward.multiply({products_.get(), head_width_}, count_ * heads_, {hidden_.get(), inner_});
    for (std::int64_t head = 0; head < heads_; ++head) {
      float* share = shares(head);
      for (std::int64_t item = 0; item < count_; ++item) {
        Floats sums = hn::Zero(floats);
        each(inner_, [&, m = hidden(item, head)](auto j, auto n) {
          const Floats value = hn::Mul(hn::ZeroIfNegative(hn::Add(load(m + j, n), load(bias_ + j, n))),
                                       load(mask + head * inner_ + j, n));
          store(value, m + j, n);
          sums = hn::MulAdd(value, load(score_ + j, n), sums);
        });
        share[item] = hn::ReduceSum(floats, sums);
      }
      softmax(share);
      each(head_width_, [&, first = head * head_width_](auto i, auto n) {
        Floats sums = hn::Zero(floats);
        for (std::int64_t item = 0; item < count_; ++item)
          sums = hn::MulAdd(hn::Set(floats, share[item]), load(items_[item] + width_ + first + i, n), sums);
        store(sums, &context_[first + i], n);
      });
    }
  }

  void softmax(float* scores) const {
    const std::int64_t size = round_up(count_, lanes);
    std::fill(scores + count_, scores + size, -1e30F);
    Floats largest = load(scores), total = hn::Zero(floats);
    for (std::int64_t i = lanes; i < size; i += lanes) largest = hn::Max(largest, load(scores + i));
    largest = hn::MaxOfLanes(floats, largest);
    for (std::int64_t i = 0; i < size; i += lanes) {
      // The floor keeps the shares, and their products, from being subnormal.
      store(exp_of_negative(hn::Max(hn::Sub(load(scores + i), largest), hn::Set(floats, -40))), scores + i);
      total = hn::Add(total, load(scores + i));
    }
    total = hn::SumOfLanes(floats, total);
    for (std::int64_t i = 0; i < size; i += lanes) store(hn::Div(load(scores + i), total), scores + i);
  }

  // Adds to the values' gradient, and replaces the head's shares by the gradient of its scores.
  void through_softmax(std::int64_t head, const float* d_context) {
    const std::int64_t first = head * head_width_;
    const RowView<float> values = items_.from(0, width_ + first),
                         d_values = d_items().from(0, width_ + first);
    const float expected = dot(d_context, &context_[first], head_width_);
    float* share = shares(head);
    for (std::int64_t item = 0; item < count_; ++item) {
      each(head_width_, [d_context, by = hn::Set(floats, share[item]), to = d_values[item]](auto i, auto n) {
        store(hn::MulAdd(by, load(d_context + i, n), load(to + i, n)), to + i, n);
      });
      share[item] *= dot(d_context, values[item], head_width_) - expected;
    }
  }

  // From there to the gradient before the ReLU, adding to those of b and w.
  void through_scores(std::int64_t head, const float* mask, const float* d_pooled, T* d_hidden) {
    float *d_bias = d_weights() + inner_ * head_width_, *d_score = d_bias + inner_;
    const float* slopes = shares(head);
    each(inner_, [&, first = head * inner_](auto j, auto n) {
      const Floats kept = load(mask + first + j, n), by_score = hn::Mul(load(score_ + j, n), kept),
                   by_mean = hn::Mul(hn::Mul(load(d_pooled + first + j, n), per_item()), kept);
      Floats bias_sums = load(d_bias + j, n), score_sums = load(d_score + j, n);
      for (std::int64_t item = 0; item < count_; ++item) {
        const Floats slope = hn::Set(floats, slopes[item]), m = load(hidden(item, head) + j, n);
        const Floats dz =
            hn::IfThenElseZero(hn::Gt(m, hn::Zero(floats)), hn::MulAdd(slope, by_score, by_mean));
        store(dz, d_hidden + item * heads_ * inner_ + first + j, n);
        bias_sums = hn::Add(bias_sums, dz);
        score_sums = hn::MulAdd(slope, m, score_sums);
      }
      store(bias_sums, d_bias + j, n);
      store(score_sums, d_score + j, n);
    });
  }

  const BilinearPooling::Memory& memory_;
  const BilinearPooling::Memory::Operands<T>& operands_;
  std::int64_t clip_, count_, width_, heads_, head_width_, inner_;
  RowView<float> items_;
  const float *bias_, *score_;
  decltype(hwy::AllocateAligned<T>(0)) products_;
  decltype(hwy::AllocateAligned<float>(0)) hidden_;
  std::vector<float> shares_, context_;
};

struct PoolingUse : torch::autograd::Function<PoolingUse> {
  struct Saved {
    std::shared_ptr<BilinearPooling::Memory> memory;
    std::vector<std::pair<std::int64_t, std::vector<std::int64_t>>> queries_by_clip;
    at::Tensor mask;

    // Calls `work(pooling, query)`. A clip stays on one thread, which alone adds to its gradients.
    template <class Work>
    void for_queries(const Work& work) const {
      with_element_type(memory->dtype, [&]<class T> {
        share_out(std::ssize(queries_by_clip), [&](std::int64_t task) {
          ClipPooling<T> pooling(*memory, queries_by_clip[task].first);
          for (const std::int64_t query : queries_by_clip[task].second) work(pooling, query);
        });
      });
    }
  };

  static torch::autograd::variable_list forward(torch::autograd::AutogradContext* context,
                                                const at::Tensor& queries, const at::Tensor& /*link*/,
                                                const Saved& saved) {
    const at::Tensor mixed = at::empty({queries.size(0), saved.memory->width()}, at::kFloat),
                     pooled = at::empty(saved.mask.sizes(), at::kFloat);
    const auto rows = RowView<float>::of;
    saved.for_queries([&](auto& pooling, std::int64_t i) {
      pooling.forward(rows(queries)[i], rows(saved.mask)[i], rows(mixed)[i], rows(pooled)[i]);
    });
    context->save_for_backward({queries});
    save_value(context, saved);
    return {mixed, pooled};
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto& saved = saved_value<Saved>(context);
    BilinearPooling::Memory& memory = *saved.memory;
    if (!memory.d_items.defined()) {
      memory.d_items = at::zeros_like(memory.items.rows);
      memory.d_weights = at::zeros({memory.items.size(), memory.inner() * (memory.head_width() + 2)});
    }
    const at::Tensor queries = context->get_saved_variables()[0], d_queries = at::empty_like(queries),
                     d_mixed = gradients[0].contiguous(), d_pooled = gradients[1].contiguous();
    const auto rows = RowView<float>::of;
    saved.for_queries([&](auto& pooling, std::int64_t i) {
      pooling.backward(rows(queries)[i], rows(saved.mask)[i], rows(d_mixed)[i], rows(d_pooled)[i],
                       rows(d_queries)[i]);
    });
    return {d_queries, {}, {}};
  }
};

}  // namespace simd

#endif

VTX_INLINE BilinearPooling::BilinearPooling(const Ragged& items, const BilinearWeights& weights,
                                            [[maybe_unused]] at::ScalarType dtype)
    : weights_(weights) {
  const std::int64_t inner = weights.inner.size(0), head_width = weights.inner.size(1);
  TORCH_CHECK(inner % 2 == 0 && head_width % 2 == 0 && items.rows.size(1) % (2 * head_width) == 0,
              "items of ", items.rows.sizes(), " do not fit the weights ", weights.inner.sizes());
  TORCH_CHECK(std::ranges::adjacent_find(items.offsets) == items.offsets.end(), "a clip has no items");
#ifdef VTX_WITH_KERNELS
  if (is_tunable(items.rows) && items.rows.scalar_type() == at::kFloat) {
    const auto held = [](const at::Tensor& tensor) { return tensor.detach().contiguous(); };
    memory_ = std::make_shared<Memory>(
        items.with(held(items.rows)),
        BilinearWeights{held(weights.inner), held(weights.inner_bias), held(weights.score)}, dtype);
    simd::with_element_type(dtype, [&]<class T> {
      const at::Tensor& matrix = memory_->weights.inner;
      std::get<Memory::Operands<T>>(memory_->by_type) = {simd::Panels<T>(matrix.t()),
                                                         simd::Panels<T>(matrix)};
    });
    const std::array tensors{items.rows, weights.inner, weights.inner_bias, weights.score};
    link_ = DeferredGradient::apply(at::TensorList(tensors), DeferredGradient::Collect([memory = memory_] {
                                      return memory->take_gradients();
                                    }));
    return;
  }
#endif
  padded_ = items.padded().unflatten(2, {2, -1, head_width});
  present_ = items.mask().view({items.size(), -1, 1, 1});
}

VTX_INLINE BilinearPooling::Result BilinearPooling::operator()(const at::Tensor& queries,
                                                               std::span<const std::int64_t> clips,
                                                               const at::Tensor& mask) const {
  const std::int64_t count = std::ssize(clips), inner = weights_.inner.size(0);
#ifdef VTX_WITH_KERNELS
  if (memory_) {
    std::map<std::int64_t, std::vector<std::int64_t>> by_clip;
    for (std::int64_t query = 0; query < count; ++query) by_clip[clips[query]].push_back(query);
    const std::array sizes{count, memory_->heads() * inner};
    TORCH_CHECK(count > 0 && queries.scalar_type() == at::kFloat && queries.size(0) == count &&
                    queries.size(1) == 2 * memory_->width() && by_clip.begin()->first >= 0 &&
                    by_clip.rbegin()->first < memory_->items.size() &&
                    (!mask.defined() || mask.sizes() == at::IntArrayRef(sizes)),
                "each query needs ", 2 * memory_->width(), " fp32 values, a clip and a row of any mask");
    const auto found = simd::PoolingUse::apply(
        queries.contiguous(), link_,
        simd::PoolingUse::Saved{
            memory_, {by_clip.begin(), by_clip.end()}, mask.defined() ? mask.contiguous() : at::ones(sizes)});
    return {found[0], found[1].view({-1, inner})};
  }
#endif
  const at::Tensor rows = index_tensor(clips, queries), present = present_.index_select(0, rows);
  // Both are [queries, items, heads, head width].
  const auto products =
      (padded_.index_select(0, rows) * queries.view({count, 1, 2, padded_.size(3), -1})).unbind(2);
  at::Tensor hidden = at::linear(products[0], weights_.inner, weights_.inner_bias).relu();
  if (mask.defined()) hidden = hidden * mask.view({count, 1, -1, inner});
  const at::Tensor shares = (hidden * weights_.score)
                                .sum(3, true)
                                .masked_fill(present.logical_not(), -std::numeric_limits<float>::infinity())
                                .softmax(1);
  return {(products[1] * shares).sum(1).flatten(1),
          ((hidden * present).sum(1) / present.sum(1)).flatten(0, 1)};
}

}  // namespace vtx::kernels
