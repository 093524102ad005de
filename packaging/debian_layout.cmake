# Moves three files of the staged tree to where Debian looks for them.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(CREATE_LINK LICENSE ${share}/doc/opsmith/copyright SYMBOLIC)
execute_process(COMMAND gzip -9n ${share}/man/man1/opsmith.1 COMMAND_ERROR_IS_FATAL ANY)
