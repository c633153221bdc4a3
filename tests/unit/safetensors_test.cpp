#include "harness/io/safetensors.hpp"

#include <bit>

#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

constexpr std::string_view kHeader =
    R"({"a":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]},"b":{"dtype":"BF16","shape":[4],"data_offsets":[16,24]}})";

std::string file_of(std::string_view header, std::size_t data_bytes) {
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
  return std::string(length.begin(), length.end()).append(header).append(data_bytes, 'x');
}

class SafetensorsTest : public InFolder {
 protected:
  std::string outcome(std::string_view content) {
    return refusal([&] { Safetensors::open(write("w.safetensors", content)); });
  }

  std::string outcome_with(std::string_view from, std::string_view to) {
    return outcome(file_of(std::string(kHeader).replace(kHeader.find(from), from.size(), to), 24));
  }
};

TEST_F(SafetensorsTest, WhatIsCreatedReadsBackAligned) {
  Safetensors::create(
      path("f"), {{"a", {.dtype = "U8", .shape = {3}}}, {"b", {.dtype = "F64", .shape = {2, 1}}}})
      .at("b")
      .bytes[15] = std::byte{7};
  const Safetensors file = Safetensors::open(path("f"));
  EXPECT_THAT(file.at("b").layout.shape, ElementsAre(2, 1));
  EXPECT_EQ(file.at("b").bytes[15], std::byte{7});
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(file.at("b").bytes.data()) % 8, 0);
}

TEST_F(SafetensorsTest, EachKindOfDamageIsNamed) {
  EXPECT_THAT(outcome_with("[16,24]", "[8,16]"),
              HasSubstr("w.safetensors: tensor \"b\": overlaps"));
  EXPECT_THAT(outcome_with("[2,2]", "[2,3]"), HasSubstr("do not span the 24 bytes"));
  EXPECT_THAT(outcome_with("[2,2]", "[-2,-2]"), HasSubstr("not a list of whole numbers"));
  EXPECT_THAT(outcome_with("[2,2]", "[4611686018427387905,4]"), HasSubstr("too large"));
  EXPECT_THAT(outcome_with("BF16", "Q4"), HasSubstr("unknown dtype \"Q4\""));
  EXPECT_THAT(outcome_with(R"([2,2],"data_offsets":[0,16])", R"([2],"data_offsets":[0,8])"),
              HasSubstr("follows a gap"));
  EXPECT_THAT(outcome(file_of(kHeader, 25)), HasSubstr("1 bytes follow"));
  EXPECT_THAT(outcome(file_of(std::string(100'000, '[') + std::string(100'000, ']'), 0)),
              HasSubstr("nested deeper"));
  EXPECT_THAT(outcome("<!DOCTYPE html>"), HasSubstr("not a safetensors file"));
  EXPECT_THAT(outcome("version https://git-lfs"), HasSubstr("git lfs pull"));
}

TEST_F(SafetensorsTest, EveryTruncationIsCalledOne) {
  const std::string whole = file_of(kHeader, 24);
  EXPECT_EQ(outcome(whole), "accepted");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(outcome(whole.substr(0, size)), HasSubstr("truncated")) << size;
}

}  // namespace
}  // namespace torchgauge
