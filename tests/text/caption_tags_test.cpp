#include <catch2/catch_test_macros.hpp>

#include <vtx/text/caption_tags.hpp>

using namespace vtx;

TEST_CASE("Captions get a tag for each token, cut and ended as their words are") {
  const Words captions{"A cat sleeps.", "", "a dog sleeps a lot"};
  const std::vector<TaggedSentence> treebank{
      {{"a", "cat", "sleeps"}, {"DET", "NOUN", "VERB"}},
      {{"a", "dog", "sleeps", "a", "lot"}, {"DET", "NOUN", "VERB", "DET", "NOUN"}}};
  const CaptionTags tagged = part_of_speech_tags(captions, 4, Tagger::train(treebank));
  CHECK(tagged.names == Words{"", "DET", "NOUN", "VERB"});
  CHECK(tagged.ids == std::vector<std::int64_t>{1, 2, 3, 0, 0, 1, 2, 3, 1, 0});

  const CaptionTags frequent = frequent_word_tags(captions, 4, 1);
  CHECK(frequent.names == Words{"", "a", "X"});
  CHECK(frequent.ids == std::vector<std::int64_t>{1, 2, 2, 0, 0, 1, 2, 2, 1, 0});
}
