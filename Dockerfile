# The image uses a GPU when it is started with one (docker run --gpus all), and the CPU otherwise.
FROM nvidia/cuda:13.0.0-devel-ubuntu24.04
COPY . /src
RUN /src/tools/build && cmake --install /src/build && rm -rf /src /var/lib/apt/lists/*
WORKDIR /work
ENTRYPOINT ["sim"]
