add_room(opsmith_skills . diagnosis)
set_source_files_properties(installer.cpp PROPERTIES UNITY_GROUP diagnosis)
target_link_libraries(opsmith_skills PUBLIC opsmith_base PRIVATE PkgConfig::RE2 PkgConfig::YAML)

add_resources(skill_packs packs skills/packs *.md *.asc *.cpp *.h *.py)
add_resources(skill_agents agents skills/agents *.md)
add_resources(skill_knowledge knowledge skills/knowledge *.json *.txt *.yaml)
