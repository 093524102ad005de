#include "sandbox/cann/operator_package.hpp"

#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"
#include "sandbox/candidates/compile_errors.hpp"
#include "sandbox/candidates/forbidden.hpp"
#include "sandbox/cann/build_jail.hpp"
#include "sandbox/cann/cmake_lists.hpp"

namespace opsmith::sandbox {

void build_operator_package(const ExecutionContext& execution, const Toolkit& toolkit, const std::string& soc,
                            const Candidate& candidate, const Layout& layout, const fs::path& folder,
                            const std::stop_token& stop) {
  OperatorPackageProject project{.rules_folder = toolkit.ascendc_cmake().parent_path()};
  for (const std::string& host : layout.operator_hosts) project.hosts.push_back(folder / host);
  for (const std::string& include : layout.include_folders) project.include_folders.push_back(folder / include);
  for (const std::string& name : own_aclnn_operators(candidate))
    project.kernel_by_operator[name] = kernel_of_operator(layout, name);
  base::write_file(folder / "CMakeLists.txt", cmake_lists(project));

  const auto run = [&](const std::vector<std::string>& command) {
    return run_build_tool(execution, toolkit, command, folder, stop);
  };
  const fs::path cmake = toolkit.program("cmake");
  const Outcome configured = run({cmake, "-S", ".", "-B", "build", "-DASCEND_COMPUTE_UNIT=" + compute_unit_of(soc),
                                  "-DASCEND_CANN_PACKAGE_PATH=" + toolkit.root.native(), "-DCMAKE_BUILD_TYPE=Release",
                                  "-DCMAKE_INSTALL_PREFIX=" + (folder / "build/installed").native(),
                                  "-DCMAKE_CXX_COMPILER=" + toolkit.program("g++").native()});
  if (base::contains(configured.output, "provided by \"ASC\"")) {
    throw OldToolkit(Status::unsupported,
                     "this toolkit has no CMake package ASC, which builds operator projects (OP_ADD); install CANN 8.5 "
                     "or later, or launch the kernel from its binding with <<<>>>");
  }
  // The toolkit compiles and runs the host as CMake configures, and calls that step opbuild.
  if (base::contains(configured.output, "opbuild")) reject_unless_built(configured, "kernel/op_host", folder);
  require_configured(configured);
  for (const char* target : {"binary", "install"})
    reject_unless_built(run({cmake, "--build", "build", "--target", target, "--", "--keep-going"}), "the operators",
                        folder);
  // The package has links, and the candidate's code has run here, so they are followed inside the jail.
  reject_unless_built(run({toolkit.program("cp"), "-RL", "build/installed/packages/vendors/customize", "package"}),
                      "the operators' package", folder);
  base::remove_tree(folder / "build");
}

void install_operator_package(const fs::path& folder, const fs::path& tree) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder / "package")) {
    if (!fs::is_regular_file(entry.symlink_status())) continue;
    const fs::path name = entry.path().lexically_relative(folder);
    base::write_file(tree / ".opsmith" / name, base::read_all(base::open_beneath(folder, name), name, base::kGiB));
  }
}

}  // namespace opsmith::sandbox
