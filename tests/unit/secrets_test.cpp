#include "harness/base/secrets.hpp"

#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

TEST(SecretsTest, AUrlLosesItsPasswordAndNothingElse) {
  for (const auto& [url, shown] : std::map<std::string, std::string>{
           {"see http://me:pw@host/a@b, then", "see http://me:***@host/a@b, then"},
           {"redis://:pw@host:6379", "redis://:***@host:6379"},
           {"https://me@lab.org:p@ss@host", "https://me@lab.org:***@host"},
           {"https://me:a/b+c=#?@host/", "https://me:***@host/"},
           {"https://me:1234@host", "https://me:***@host"},
           {"https://ghp_abc@host", "https://***@host"},
           {"a://b:c@d,e://f:g@h", "a://b:***@d,e://f:***@h"}})
    EXPECT_EQ(masked(url), shown);
  for (const char* plain :
       {"ssh://git@host/repo", "http://host:8484/model@main", "http://[::1]:80/a@b", "://",
        "http://host:80,me@lab.org", "http://host and me:you@there", R"(["http://a:b","c@d"])"})
    EXPECT_EQ(masked(plain), plain);
}

TEST(SecretsTest, ATokenIsKnownByItsShapeItsVariableOrItsValue) {
  EXPECT_EQ(masked("(hf_" + std::string(17, 'a') + std::string(17, 'B') + ")"), "(***)");
  EXPECT_EQ(masked("--export=A=1,HF_TOKEN=x,TORCHGAUGE_TOKEN=y z"),
            "--export=A=1,HF_TOKEN=***,TORCHGAUGE_TOKEN=*** z");
  for (const std::string& plain :
       {"hf_" + std::string(40, 'a'), std::string("hf_BigBird EOS_TOKEN=2"),
        std::string("HF_HUB_DISABLE_IMPLICIT_TOKEN=1")})
    EXPECT_EQ(masked(plain), plain);
  remember_token("0123456789abcdefghij\n");
  EXPECT_EQ(masked_document("x0123456789abcdefghijk, cut at 0123456789abcdefg"),
            "x***k, cut at ***");
}

TEST(SecretsTest, AShortTokenChangesNoNumberAndNoDocument) {
  remember_token("00000000");
  EXPECT_EQ(masked("00000000 took 0.30000000000000004"), "*** took 0.30000000000000004");
  EXPECT_EQ(masked_document("[1.00000000]"), "[1.00000000]");
}

TEST(SecretsTest, MaskedJsonKeepsItsStructureAndNumbers) {
  const std::vector<std::string> pieces{"http", "://", ":",  "@", "/",         "a", "1",
                                        "\"",   "\\",  "\n", "é", "HF_TOKEN=", ",", "hf_"};
  std::mt19937 random(1);
  int changed = 0;
  for (int round = 0; round < 3000; ++round) {
    std::array<std::string, 2> texts;
    for (int i = 0; i < 24; ++i) texts.at(i % 2) += pieces[random() % pieces.size()];
    const Json document{texts[0], 0.1 + 0.2, texts[1]};
    const Json shown = Json::parse(masked_document(dump_json(document)));
    ASSERT_EQ(shown.size(), 3) << document;
    ASSERT_EQ(shown[1], document[1]);
    changed += shown == document ? 0 : 1;
  }
  EXPECT_GT(changed, 100);
}

}  // namespace
}  // namespace torchgauge
