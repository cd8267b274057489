# The addon. scripts/build runs this through cmake-js, which supplies CMAKE_JS_INC.
cmake_minimum_required(VERSION 3.16)
project(saltbox LANGUAGES CXX)

option(SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(saltbox MODULE ${sources})

# A unity build parses napi.h, which is most of the work, only once.
set_target_properties(saltbox PROPERTIES
  PREFIX "" SUFFIX ".node"
  CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(saltbox SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(saltbox PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_DISABLE_DEPRECATED)
target_compile_options(saltbox PRIVATE -Wall -Wextra -Wshadow -fstack-protector-strong)
target_link_libraries(saltbox PRIVATE pthread dl)
# Binding at load time keeps the dynamic linker out of the child of vfork.
target_link_options(saltbox PRIVATE LINKER:-z,now,-z,relro,-z,noexecstack)

if(SANITIZE)
  target_compile_options(saltbox PRIVATE -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(saltbox PRIVATE -fsanitize=address,undefined)
else()
  target_compile_options(saltbox PRIVATE -O2)
  target_link_options(saltbox PRIVATE -s)
endif()
