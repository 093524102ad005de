#pragma once

#include <httplib.h>

#include <climits>

#include "base/json.hpp"
#include "daemon/api/catalog.hpp"

// What all routes share.
namespace opsmith::daemon {

inline constexpr const char* kJsonType = "application/json";

void send_error(httplib::Response& response, int status, const std::string& text);
/// Answers NotFound with 404, any other Error with 400, and the rest with 500.
httplib::Server::Handler answering(std::function<void(const httplib::Request&, httplib::Response&)> handle);
httplib::Server::Handler in_json(std::function<Json(const httplib::Request&)> answer);
/// A parameter of the query. Throws unless it is a whole number from 0 to `most`.
size_t number_in(const httplib::Request& request, const char* name, int otherwise, int most = INT_MAX);

}  // namespace opsmith::daemon
