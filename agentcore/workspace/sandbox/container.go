package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

const (
	engineTimeout = time.Minute
	statsTimeout  = 5 * time.Second
)

func startContainer(
	ctx context.Context, engine *client.Client, options client.ContainerCreateOptions,
) (running, error) {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	created, err := engine.ContainerCreate(ctx, options)
	if err != nil {
		return running{}, err
	}
	c := dockerContainer{engine, created.ID}
	streams := client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	attached, err := engine.ContainerAttach(ctx, c.id, streams)
	if err != nil {
		return running{}, errors.Join(err, c.remove())
	}
	if _, err := engine.ContainerStart(ctx, c.id, client.ContainerStartOptions{}); err != nil {
		return running{}, errors.Join(err, attached.Conn.Close(), c.remove())
	}
	output, demultiplexed := io.Pipe()
	var complaints firstBytes
	var reading sync.WaitGroup
	reading.Go(func() {
		_, err := stdcopy.StdCopy(demultiplexed, &complaints, attached.Reader)
		demultiplexed.CloseWithError(err)
	})
	stream := containerStream{output, attached.Conn}
	stop := sync.OnceValue(func() error {
		stream.Close()
		reading.Wait()
		return errors.Join(complaints.err(), c.remove(), engine.Close())
	})
	return running{stream: stream, killPrograms: c.killPrograms, memory: c.memory, stop: stop}, nil
}

type containerStream struct {
	*io.PipeReader
	io.WriteCloser
}

func (s containerStream) Close() error {
	return errors.Join(s.PipeReader.Close(), s.WriteCloser.Close())
}

type dockerContainer struct {
	engine *client.Client
	id     string
}

func (c dockerContainer) killPrograms() {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	_, _ = c.engine.ContainerKill(ctx, c.id, client.ContainerKillOptions{Signal: "USR1"})
}

// memory is what no file on disk backs, or zero if the engine does not say.
func (c dockerContainer) memory() int64 {
	ctx, cancel := context.WithTimeout(context.Background(), statsTimeout)
	defer cancel()
	answer, err := c.engine.ContainerStats(ctx, c.id, client.ContainerStatsOptions{})
	if err != nil {
		return 0
	}
	defer answer.Body.Close()
	var stats container.StatsResponse
	_ = json.NewDecoder(answer.Body).Decode(&stats)
	counters := stats.MemoryStats.Stats
	return int64(counters["anon"] + counters["shmem"] + counters["total_rss"]) // the last is cgroup v1's
}

// remove waits until the container is gone, which the engine may already be seeing to.
func (c dockerContainer) remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	_, _ = c.engine.ContainerRemove(ctx, c.id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	gone := c.engine.ContainerWait(ctx, c.id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
	select {
	case <-gone.Result:
	case err := <-gone.Error:
		if !errdefs.IsNotFound(err) {
			return fmt.Errorf("removing container %.12s: %w", c.id, err)
		}
	}
	return nil
}
