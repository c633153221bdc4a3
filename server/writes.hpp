#pragma once

#include "server/library.hpp"

// The routes that write, each given its request's body.
namespace torchgauge::server {

Json upload_runs(std::string_view body, Library& library);
Json accept_changes(std::string_view body, Library& library);
Json withdraw_acceptances(std::string_view body, Library& library);

}  // namespace torchgauge::server
