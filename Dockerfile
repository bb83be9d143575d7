# The image uses a GPU when it is started with one (docker run --gpus all), and the CPU otherwise.
FROM nvidia/cuda:13.0.0-devel-ubuntu24.04
# Ubuntu's own GCC and CMake are too old.
COPY --from=mambaorg/micromamba /bin/micromamba /usr/local/bin/
COPY . /src
ENV PATH=/opt/sim/bin:$PATH
RUN micromamba create --yes --prefix /opt/sim --file /src/environment.yml \
 && cmake -S /src -B /src/build -G Ninja -DCMAKE_PREFIX_PATH=/opt/sim -DCMAKE_INSTALL_RPATH=/opt/sim/lib \
 && cmake --build /src/build && cmake --install /src/build --prefix /opt/sim \
 && micromamba clean --all --yes && rm -rf /src
WORKDIR /work
ENTRYPOINT ["sim"]
