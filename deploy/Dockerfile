FROM python:3.13-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --create-home clinquorum \
    && install -d -o clinquorum -m 700 /data
USER clinquorum
ENV CLINQUORUM_DATA_DIR=/data
WORKDIR /data
ENTRYPOINT ["clinquorum"]
