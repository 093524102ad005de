add_room(opsmith_agents . drivers gateway loop profiles providers)
target_link_libraries(opsmith_agents
  PUBLIC opsmith_sandbox opsmith_skills opsmith_trajectories
  PRIVATE Boost::headers CURL::libcurl PkgConfig::RE2 PkgConfig::YAML)

add_resources(hosted_prompts profiles/hosted profiles/hosted *.md)
add_resources(profile_files profiles/default profiles/default *.md *.txt)
add_resources(triton_profiles profiles/triton profiles/triton *.md *.txt)
add_resources(shared_card_scripts profiles/shared_cards profiles/shared_cards *.py *.sh)
add_resources(text_profile profiles/text profiles/text *.md)
