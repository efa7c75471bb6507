#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

#include <vtx/kernels/gru_graph.hpp>
#include <vtx/kernels/replay.hpp>

// Shapes: T steps, N sequences, hidden width H and factor width F. A leading 3 is the gates z, r and c.
// Only what depends on the previous step runs step by step; all else runs once, on all T·N rows.
namespace vtx::kernels {
namespace detail {

// In the type of `like`, with no kernel for the conversion.
VTX_INLINE at::Tensor multiplied_as(const at::Tensor& like, const at::Tensor& a, const at::Tensor& b) {
  at::Tensor product = at::empty(at::infer_size(a.sizes(), b.sizes()), like.options());
  return at::mul_out(product, a, b);
}

// The three branches f(a) = (factors ⊙ ((masks ⊙ a)·down))·up that read the input, or those of the state.
struct GruBranches {
  at::Tensor masks, factors;  // [3, 1, N, H] and [3, 1, N, F]
  at::Tensor down, up;        // [3, H, F] and [3, F, H], in the products' type

  // The four stages of f, [3, T, N, ·], or their gradients in reverse.
  struct Stages {
    at::Tensor masked, low, scaled, out;
  };

  static at::Tensor times(const at::Tensor& rows, const at::Tensor& matrices) {
    return at::bmm(rows.flatten(1, 2), matrices).unflatten(1, {rows.size(1), rows.size(2)});
  }

  // a is [T, N, H].
  Stages forward(const at::Tensor& a) const {
    Stages of{.masked = multiplied_as(down, masks, a)};
    of.low = times(of.masked, down);
    of.scaled = multiplied_as(up, of.low, factors);
    of.out = times(of.scaled, up);
    return of;
  }

  Stages backward(const at::Tensor& of_out) const {
    Stages of{.out = of_out};
    of.scaled = times(of.out, up.mT());
    of.low = multiplied_as(down, of.scaled, factors);
    of.masked = times(of.low, down.mT());
    return of;
  }

  at::Tensor input_gradient(const Stages& gradients) const { return (gradients.masked * masks).sum(0); }

  // Of the factors [3, N, F], of down and of up.
  static std::array<at::Tensor, 3> own_gradients(const Stages& values, const Stages& gradients) {
    const auto outer = [](const at::Tensor& a, const at::Tensor& b) {
      return at::bmm(a.flatten(1, 2).mT(), b.flatten(1, 2));
    };
    return {(gradients.scaled.to(at::kFloat) * values.low).sum(1), outer(values.masked, gradients.low),
            outer(values.scaled, gradients.out)};
  }
};

// σ or tanh of a layer norm, with what its gradient needs. All are [T, N, ·].
struct GruGate {
  at::Tensor sum, value, mean, scale;
};

class DenseGru {
 public:
  // The inputs [T, N, H] and the first state, then GruContext's and GruWeights' tensors in their order.
  static constexpr std::size_t tensor_count = 9;

  // To the states [T, N, H].
  static Tensors forward(const Tensors& in) {
    const DenseGru layer(in);
    const at::Tensor drive = layer.on_input_.forward(in[0]).out + layer.video_;
    Tensors states;
    at::Tensor h = in[1].unsqueeze(0);
    for (std::int64_t t = 0; t < drive.size(1); ++t) {
      const auto [z, r, c] = layer.gates(drive.narrow(1, t, 1), layer.on_state_.forward(h).out);
      h = states.emplace_back(at::lerp(h, c.value, z.value));
    }
    return {at::cat(states)};
  }

  // From the same, the states and their gradient, to the gradients of all but the masks.
  static Tensors backward(const Tensors& in) {
    const DenseGru layer(in);
    const at::Tensor &states = in[tensor_count], &upstream = in[tensor_count + 1];
    const at::Tensor before = at::cat({in[1].unsqueeze(0), states.slice(0, 0, -1)});
    // Given the states, every step can be done again at once.
    const auto from_input = layer.on_input_.forward(in[0]), from_state = layer.on_state_.forward(before);
    const auto gates = layer.gates(from_input.out + layer.video_, from_state.out);
    const at::Tensor &z = gates[0].value, &r = gates[1].value, &c = gates[2].value;
    const at::Tensor kept = 1 - z, ones = at::ones_like(r);
    // The slope of h′ in the norms' outputs for z and c, and that of c's sum in the one for r.
    const at::Tensor slopes =
        at::stack({(c - before) * z * kept, from_state.out[2] * r * (1 - r), z * (1 - c * c)});
    const at::Tensor state_shares = at::stack({ones, ones, r});

    // Each step's gradients of the norms' outputs and of their inputs.
    const at::Tensor of_normed = at::empty_like(slopes);
    Tensors of_sums(states.size(0));
    at::Tensor of_h = at::zeros_like(in[1]);
    for (std::int64_t t = states.size(0) - 1; t >= 0; --t) {
      of_h.add_(upstream[t]);
      const auto through_gate = [&](std::int64_t g, const at::Tensor& gradient) {
        at::Tensor own = of_normed[g][t];
        return layer.through_norm(g, gates[g], t, at::mul_out(own, gradient, slopes[g][t]));
      };
      const at::Tensor of_c = through_gate(2, of_h);
      of_sums[t] = at::stack({through_gate(0, of_h), through_gate(1, of_c), of_c}).unsqueeze(1);
      const auto of_branches =
          layer.on_state_.backward(multiplied_as(from_state.out, of_sums[t], state_shares.narrow(1, t, 1)));
      of_h = layer.on_state_.input_gradient(of_branches)[0].addcmul_(of_h, kept[t]);
    }

    const at::Tensor of_drive = at::cat(of_sums, 1);
    const auto to_input = layer.on_input_.backward(of_drive.to(from_input.out.scalar_type()));
    const auto to_state = layer.on_state_.backward(multiplied_as(from_state.out, of_drive, state_shares));
    const auto of_input_side = GruBranches::own_gradients(from_input, to_input),
               of_state_side = GruBranches::own_gradients(from_state, to_state);
    const auto both = [&](std::size_t i) { return at::cat({of_input_side[i], of_state_side[i]}); };
    Tensors normal;
    for (const GruGate& gate : gates) normal.push_back((gate.sum - gate.mean) * gate.scale);
    return {layer.on_input_.input_gradient(to_input),
            of_h,
            both(0).transpose(0, 1),
            of_drive.sum(1).transpose(0, 1),
            both(1),
            both(2),
            (of_normed * at::stack(normal)).sum({1, 2}),
            of_normed.sum({1, 2})};
  }

 private:
  explicit DenseGru(const Tensors& in)
      : on_input_(branches(in, 0)),
        on_state_(branches(in, 3)),
        video_(by_gate(in[3], 0)),
        gain_(in[7]),
        bias_(in[8]) {}

  // Three of [N, branches, ·] as [3, 1, N, ·].
  static at::Tensor by_gate(const at::Tensor& x, std::int64_t first) {
    return x.narrow(1, first, 3).transpose(0, 1).unsqueeze(1).contiguous();
  }

  static GruBranches branches(const Tensors& in, std::int64_t first) {
    return {by_gate(in[4], first), by_gate(in[2], first), in[5].narrow(0, first, 3),
            in[6].narrow(0, first, 3)};
  }

  // `drive` is the input's and the video's terms. Both are [3, T, N, H].
  std::array<GruGate, 3> gates(const at::Tensor& drive, const at::Tensor& from_state) const {
    const auto normed = [&](std::int64_t g, const at::Tensor& sum) {
      GruGate gate{.sum = sum.contiguous()};
      std::tie(gate.value, gate.mean, gate.scale) =
          at::native_layer_norm(gate.sum, {sum.size(2)}, gain_[g], bias_[g], gru_norm_epsilon);
      g == 2 ? gate.value.tanh_() : gate.value.sigmoid_();
      return gate;
    };
    const at::Tensor sums = drive.narrow(0, 0, 2) + from_state.narrow(0, 0, 2);
    const GruGate r = normed(1, sums[1]);
    return {normed(0, sums[0]), r, normed(2, at::addcmul(drive[2], r.value, from_state[2]))};
  }

  at::Tensor through_norm(std::int64_t g, const GruGate& gate, std::int64_t t,
                          const at::Tensor& gradient) const {
    return std::get<0>(at::native_layer_norm_backward(gradient, gate.sum[t], {gate.sum.size(2)}, gate.mean[t],
                                                      gate.scale[t], gain_[g], bias_[g],
                                                      {true, false, false}));
  }

  GruBranches on_input_, on_state_;
  at::Tensor video_, gain_, bias_;
};

struct ReplayedGru : torch::autograd::Function<ReplayedGru> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList in) {
    Tensors saved = in.vec();
    saved.push_back(replayed(DenseGru::forward, saved).front());
    context->save_for_backward(saved);
    return saved.back();
  }

  static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& gradients) {
    Tensors in = context->get_saved_variables();
    in.push_back(gradients[0]);
    Tensors result = replayed(DenseGru::backward, in);
    result.emplace(result.begin() + 4);  // the masks'
    return result;
  }
};

}  // namespace detail

VTX_INLINE at::Tensor replayed_gru(const Ragged& inputs, const at::Tensor& state, const GruContext& context,
                                   const GruWeights& weights, at::ScalarType dtype) {
  const auto bucket = [](std::int64_t size, std::int64_t step) { return (size + step - 1) / step * step; };
  const std::int64_t steps = inputs.longest() == 1 ? 1 : bucket(inputs.longest(), 4);  // a search takes one
  const std::int64_t count = bucket(inputs.size(), 32);

  // Padding follows the real rows and gets no gradient, so it changes neither a state nor a weight.
  std::vector<std::int64_t> places;
  for (std::int64_t sequence = 0; sequence < inputs.size(); ++sequence) {
    for (std::int64_t t = 0; t < inputs.length(sequence); ++t) places.push_back(t * count + sequence);
  }
  const at::Tensor slots = index_tensor(places, inputs.rows);
  const at::Tensor padded =
      inputs.rows.new_zeros({steps * count, inputs.rows.size(1)}).index_copy_(0, slots, inputs.rows);
  const auto filled = [&](const at::Tensor& x) {
    std::vector<std::int64_t> margins(2 * x.dim());
    margins.back() = count - inputs.size();
    return margins.back() == 0 ? x : at::constant_pad_nd(x, margins);
  };
  const Tensors in{padded.unflatten(0, {steps, count}),
                   filled(state),
                   filled(context.factors),
                   filled(context.video),
                   filled(context.masks),
                   weights.down.to(dtype),
                   weights.up.to(dtype),
                   weights.gain,
                   weights.bias};
  return detail::ReplayedGru::apply(at::TensorList(in)).flatten(0, 1).index_select(0, slots);
}

}  // namespace vtx::kernels
