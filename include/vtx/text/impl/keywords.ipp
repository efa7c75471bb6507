#include <algorithm>

#include <vtx/text/keywords.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {
namespace detail {

inline constexpr std::string_view english_keyword_stops =
    "'s 're n't a about across after against along also an and another any are around as at be been before "
    "being between both but by can could did do does doing down during each for from had has have having he "
    "her hers herself him himself his how i if in into is it its itself me more my no not of off on onto or "
    "other our out over she so some such than that the their them then there these they this those through "
    "to too toward towards up very was we were what when where which while who whom why will with would you "
    "your";

inline constexpr std::string_view indonesian_keyword_stops =
    "ada adalah agar akan anda antara apa atau bagaimana bagi bahwa beberapa begitu bisa dalam dan dapat "
    "dari demi dengan di dia dirinya hingga ia ini itu juga kami karena ke kemudian kepada ketika kita lain "
    "lainnya lalu lebih melalui mengenai mereka namun oleh pada para saat saja salah sambil sampai sangat "
    "saya sebagai sebelum sebuah secara sedang sedangkan seekor sehingga sekitar selama sementara seorang "
    "seperti serta setelah suatu sudah telah tengah tentang terhadap tersebut tetapi tidak untuk yang";

}  // namespace detail

VTX_INLINE Words frequent_keywords(std::span<const std::string> captions, std::string_view language,
                                   int count) {
  const Words stops = whitespace_words(language == "en"   ? detail::english_keyword_stops
                                       : language == "id" ? detail::indonesian_keyword_stops
                                                          : "");
  Words keywords;
  for (const std::string& word : words_by_frequency(captions)) {
    if (std::ssize(keywords) == count) break;
    if (!std::ranges::contains(stops, word)) keywords.push_back(word);
  }
  return keywords;
}

}  // namespace vtx
