# Writes the files of FOLDER into the C++ source OUTPUT, as server/pages.hpp declares them.
file(GLOB names RELATIVE "${FOLDER}" "${FOLDER}/*")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"server/pages.hpp\"

using namespace std::string_view_literals;

std::span<const torchgauge::server::Page> torchgauge::server::pages() {
  static constexpr Page kPages[] = {
${entries}  };
  return kPages;
}
")
