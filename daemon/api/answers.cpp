#include "daemon/api/answers.hpp"

#include "daemon/campaign/id_list.hpp"

namespace opsmith::daemon {

void send_error(httplib::Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(base::dump(Json{{"error", text}}), kJsonType);
}

httplib::Server::Handler answering(std::function<void(const httplib::Request&, httplib::Response&)> handle) {
  return [handle = std::move(handle)](const httplib::Request& request, httplib::Response& response) {
    try {
      handle(request, response);
    } catch (const NotFound& failure) {
      send_error(response, 404, failure.what());
    } catch (const base::Error& failure) {
      send_error(response, 400, failure.what());
    } catch (const std::exception& failure) {
      send_error(response, 500, failure.what());
    }
  };
}

httplib::Server::Handler in_json(std::function<Json(const httplib::Request&)> answer) {
  return answering([answer = std::move(answer)](const httplib::Request& request, httplib::Response& response) {
    response.set_content(base::dump(answer(request)), kJsonType);
  });
}

size_t number_in(const httplib::Request& request, const char* name, int otherwise, int most) {
  return request.has_param(name) ? parse_number(request.get_param_value(name), name, 0, most) : otherwise;
}

}  // namespace opsmith::daemon
