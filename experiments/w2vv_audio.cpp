// Word2VisualVec (TRECVID 2017): a bag of audio words beside the frames' features.
//
//   ./run w2vv_audio                           on generated clips, whose captions name their sound
//   ./run w2vv_audio --data DIR --language id  on your own videos
#include <vtx/word2visualvec.hpp>

using namespace vtx;

struct Silent : W2vvDefaults {
  using Model = Word2VisualVec<DinoV2Small>;
};

struct Listening : Silent {
  using Audio = BagOfAudioWords<1024>;
};

int main(int argc, char** argv) {
  return run_table(argc, argv, w2vv_table("Audio", write_toy_dataset_with_sound), row<Silent>("Frames"),
                   row<Listening>("Frames and sound"));
}
