# opsmith and Claude Code on the vendor's CANN image. docs/install.md says how to run it, and what has been tried.
ARG CANN_IMAGE=ascendai/cann:8.5.0-910b-ubuntu22.04-py3.11

FROM debian:12 AS opsmith
ARG OLDEST_DEBIAN_MIRROR
COPY . /source
RUN /source/scripts/release.sh \
 && mkdir /tree \
 && tar --extract --file /source/build/packages/opsmith-*.tar.gz --directory /tree --strip-components=1

FROM node:22-slim AS claude
RUN npm install --global @anthropic-ai/claude-code@2.1.358 && cp --dereference /usr/local/bin/claude /claude

# Its entry point sets the toolkit's variables. It has Python, cmake, make and g++.
FROM ${CANN_IMAGE}
# clang is for the emulator: opsmith example, and --precheck.
RUN if command -v apt-get; then \
      apt-get update && apt-get install --yes --no-install-recommends clang && rm -rf /var/lib/apt/lists/*; \
    else \
      yum install --assumeyes clang && yum clean all; \
    fi
# torch_npu must match both PyTorch and the image's CANN, and wants PyTorch's build for the CPU.
ARG TORCH=2.6.0
ARG TORCH_NPU=2.6.0.*
ARG TORCH_INDEX
RUN pip install --no-cache-dir ${TORCH_INDEX:+--index-url "${TORCH_INDEX}"} "torch==${TORCH}" \
 && pip install --no-cache-dir "torch-npu==${TORCH_NPU}" "numpy<2" attrs decorator psutil pyyaml scipy
COPY --from=claude /claude /usr/local/bin/claude
COPY --from=opsmith /tree /usr/local
WORKDIR /campaigns
CMD ["opsmith", "--help"]
