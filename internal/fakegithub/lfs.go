package fakegithub

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// LFSPointer returns the file that git holds in place of this content.
func LFSPointer(content string) string {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"
	return fmt.Sprintf(pointer, lfsID(content), len(content))
}

// HasLFS reports whether this content is in the repository's LFS store.
func (r *Repo) HasLFS(content string) bool {
	defer r.server.lock()()
	_, ok := r.lfs[lfsID(content)]
	return ok
}

func lfsID(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

type lfsObject struct {
	OID  string
	Size int
}

func (c *call) serveLFS() error {
	const mediaType = "application/vnd.git-lfs+json"
	if token := c.query("token"); token != "" {
		return c.followLink(token)
	}
	var in struct {
		Operation string
		Objects   []lfsObject
	}
	if err := c.decode(&in); err != nil {
		return err
	}
	path, err := c.openRepo(in.Operation == "upload")
	if err != nil {
		return err
	}
	defer c.lock()()
	c.out.Header().Set("Content-Type", mediaType)
	switch {
	case path == "/info/lfs/locks/verify":
		writeJSON(c.out, http.StatusOK, object{"ours": []object{}, "theirs": []object{}})
	case path != "/info/lfs/objects/batch" || c.Method != http.MethodPost:
		return notFound()
	case !strings.Contains(c.http.Header.Get("Accept"), mediaType):
		return refuse(http.StatusNotAcceptable, "Not Acceptable")
	case in.Operation != "upload" && in.Operation != "download":
		return unprocessable("Invalid operation")
	case len(in.Objects) > maxPageSize:
		return refuse(http.StatusRequestEntityTooLarge, "More than 100 objects specified.")
	default:
		objects := each(in.Objects, func(o lfsObject) object { return c.repo.lfsAction(in.Operation, o) })
		writeJSON(c.out, http.StatusOK, object{"transfer": "basic", "objects": objects})
	}
	return nil
}

func (r *Repo) lfsAction(operation string, o lfsObject) object {
	answer := object{"oid": o.OID, "size": o.Size}
	offer := func(method string, serve func(*call) error) {
		href := r.CloneURL + "/info/lfs/objects/" + o.OID + "?token=" + r.server.sign(method, time.Hour, serve)
		answer["authenticated"], answer["actions"] = true, object{operation: object{"href": href, "expires_in": 3600}}
	}
	switch content, stored := r.lfs[o.OID]; {
	case operation == "download" && stored:
		offer(http.MethodGet, download("application/octet-stream", content))
	case operation == "download":
		answer["error"] = object{"code": http.StatusNotFound, "message": "Object does not exist on the server"}
	case !stored:
		offer(http.MethodPut, func(c *call) error {
			if lfsID(string(c.body)) != o.OID || len(c.body) != o.Size {
				return refuse(http.StatusBadRequest, "The content does not match its oid and size")
			}
			r.lfs[o.OID] = c.body
			return nil
		})
	}
	return answer
}
