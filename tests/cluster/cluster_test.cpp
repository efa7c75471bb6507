// These hold for any number of ranks. programs/ranks.sh runs them with three.
#include <ATen/ATen.h>
#include <catch2/catch_test_macros.hpp>

#include <vtx/cluster/batch_share.hpp>
#include <vtx/cluster/gradients.hpp>
#include <vtx/core/launch.hpp>

using namespace vtx;

TEST_CASE("Shares cover everything once, in even parts that start at whole units") {
  for (const std::int64_t count : {0, 1, 2, 7, 64, 65}) {
    for (const int ranks : {1, 2, 3, 8}) {
      for (const std::int64_t unit : {1, 4}) {
        std::int64_t next = 0;
        for (int rank = 0; rank < ranks; ++rank) {
          const Share share = share_of(count, rank, ranks, unit);
          CHECK(share.first == next);
          CHECK((share.first % unit == 0 || share.first == count));
          CHECK((share.size() >= 0 && share.size() <= count / ranks + unit));
          next = share.last;
        }
        CHECK(next == count);
      }
    }
  }
}

TEST_CASE("Ranks exchange texts and files, unless they are alone") {
  run_on_ranks([] {
    CHECK(rank_count() == launch().ranks);
    const auto texts_of = [](int rank) { return std::vector(rank, std::string(rank / 2, '\xff')); };
    std::vector<std::string> expected;
    for (int rank = 0; rank < rank_count(); ++rank)
      std::ranges::copy(texts_of(rank), std::back_inserter(expected));
    CHECK(gather_texts(texts_of(this_rank())) == expected);
    CHECK(from_first_rank([] { return std::format("{} of {}", launch().rank, rank_count()); }) == "0 of 1");
    CHECK(on_all_ranks(is_first_rank()) == (rank_count() == 1));

    const TensorFile sent{{{"some", at::arange(6).view({2, 3})}, {"none", at::empty({0, 4})}}, {{"a", "b"}}};
    const TensorFile received = file_of_first_rank(is_first_rank() ? sent : TensorFile());
    CHECK(fingerprint(received.tensors) == fingerprint(sent.tensors));
    CHECK(received.metadata == sent.metadata);
  });
}

TEST_CASE("Weighted and gathered shares both give the whole batch's gradient") {
  run_on_ranks([] {
    for (const std::int64_t count : {1, 2, 7}) {
      const at::Tensor inputs = at::arange(count * 3.0).sin().view({count, 3});
      const at::Tensor weight = at::arange(6.0).cos().view({3, 2}).requires_grad_();
      const BatchShare share(count);
      const auto own = [&] { return inputs.slice(0, share.first, share.last).mm(weight); };
      const auto gradient_of = [&](const at::Tensor& loss) {
        weight.mutable_grad().reset();
        loss.backward();
        return weight.grad();
      };
      const auto agrees = [&](const at::Tensor& shared, const at::Tensor& whole) {
        const at::Tensor expected = gradient_of(whole);
        gradient_of(shared);
        average_gradients({{"weight", weight}});
        return weight.grad().allclose(expected, 1e-5, 1e-6);
      };
      const auto of_all_pairs = [](const at::Tensor& rows) { return rows.mm(rows.t()).logsumexp(1).mean(); };
      CHECK(agrees(share.weight() * own().exp().mean(), inputs.mm(weight).exp().mean()));
      CHECK(agrees(share.weight_by(own().numel()) * own().exp().mean(), inputs.mm(weight).exp().mean()));
      CHECK(agrees(of_all_pairs(share.gather(own())), of_all_pairs(inputs.mm(weight))));
    }
  });
}

TEST_CASE("Gradients are averaged in any buckets, also sparse ones and those that a rank lacks") {
  run_on_ranks([] {
    for (const std::size_t bucket_bytes : {1, 128, 1 << 20}) {
      TensorMap parameters;
      for (const char* name : {"all", "first", "mixed", "none", "table", "table of first"})
        parameters[name] = at::zeros({8, 2}).requires_grad_();
      const auto use_row = [&](const char* name, std::int64_t row, bool sparse) {
        at::embedding(parameters[name], at::tensor({row, row}), -1, false, sparse).sum().backward();
      };
      const int ranks = rank_count();
      use_row("all", this_rank(), false);
      use_row("mixed", this_rank(), !is_first_rank());
      use_row("table", this_rank(), true);
      if (is_first_rank()) {
        use_row("first", 0, false);
        use_row("table of first", 0, true);
      }
      average_gradients(parameters, bucket_bytes);

      const auto has_rows = [&](const char* name, int rows) {
        const at::Tensor expected = (at::arange(8) < rows).unsqueeze(1).expand({8, 2}) * (2.0 / ranks);
        return parameters[name].grad().to_dense().allclose(expected);
      };
      for (const char* name : {"all", "mixed", "table"}) CHECK(has_rows(name, ranks));
      for (const char* name : {"first", "table of first"}) CHECK(has_rows(name, 1));
      CHECK(parameters["table"].grad().is_sparse());
      CHECK_FALSE(parameters["none"].grad().defined());
    }
  });
}
