# An image of the helix-ot command that runs without root. Put the tarball from "npm pack" beside this file, then:
#
#   docker build -t helix-ot .
#   docker run --init --read-only --cap-drop ALL -p 7410:7410 -v ./config:/etc/helix-ot:ro -v state:/var/lib/helix-ot \
#     helix-ot sender --config sender.json --host 0.0.0.0
#
# User 1000 must be able to read the files in ./config. The volume keeps the quota's counts.

FROM node:22-bookworm AS build
WORKDIR /opt/helix-ot
COPY helix-ot-*.tgz ./
RUN npm install --prefix . --ignore-scripts ./helix-ot-*.tgz && node_modules/.bin/helix-ot build-native

FROM node:22-bookworm-slim
COPY --from=build /opt/helix-ot/node_modules /opt/helix-ot/node_modules
RUN install -d -o 1000 -g 1000 -m 700 /var/lib/helix-ot
ENV XDG_STATE_HOME=/var/lib
VOLUME /var/lib/helix-ot
WORKDIR /etc/helix-ot
USER 1000:1000
EXPOSE 7410 7411
ENTRYPOINT ["/opt/helix-ot/node_modules/.bin/helix-ot"]
