package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	nats "github.com/nats-io/nats-server/v2/server"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// startCluster starts three nodes that trust the keys in a folder.
func startCluster(t *testing.T, dir string) (nodes []*bus.Server) {
	secure, err := fleet.Config{Dir: dir}.Secure(false)
	must(t, err)
	routes := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	for i, route := range routes {
		node, err := bus.Start(bus.Options{Listen: "127.0.0.1:0", Dir: t.TempDir(), Log: fleettest.Quiet, Secure: func(o *nats.Options) {
			secure(o)
			o.ServerName, o.Routes = fmt.Sprint("node", i), nats.RoutesFromStr("nats://"+strings.Join(routes, ",nats://"))
			o.Cluster = nats.ClusterOpts{Name: "fleet", Host: "127.0.0.1", NoAdvertise: true}
			o.Cluster.Port, _ = strconv.Atoi(strings.TrimPrefix(route, "127.0.0.1:"))
		}})
		must(t, err)
		t.Cleanup(node.Stop)
		nodes = append(nodes, node)
	}
	storetest.Await(t, "a leader", func() bool {
		return slices.ContainsFunc(nodes, func(n *bus.Server) bool { return len(n.JetStreamClusterPeers()) == 3 })
	})
	return nodes
}

// link carries a store's connection, until it has brought the store so many bytes.
type link struct {
	net.Listener
	brought, limit atomic.Int64
}

func newLink(t *testing.T, to string, limit int64) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &link{Listener: listener}
	l.limit.Store(limit)
	go func() {
		for store, err := l.Accept(); err == nil; store, err = l.Accept() {
			go l.carry(store, to)
		}
	}()
	return l
}

func (l *link) carry(store net.Conn, to string) {
	defer store.Close()
	hub, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer hub.Close()
	go func() { _, _ = io.Copy(hub, store); _ = hub.Close() }()
	for buffer := make([]byte, 16<<10); err == nil && !l.isCut(); {
		var n int
		if n, err = hub.Read(buffer); err == nil {
			l.brought.Add(int64(n))
			_, err = store.Write(buffer[:n])
		}
	}
}

func (l *link) isCut() bool { return l.brought.Load() > l.limit.Load() }

func TestAFleetSurvivesALostNodeAndACutLink(t *testing.T) {
	t.Parallel()
	const size = 3 << 20
	data := t.TempDir()
	nodes := startCluster(t, filepath.Join(data, "fleet"))
	urls := []string{nodes[0].ClientURL(), nodes[1].ClientURL(), nodes[2].ClientURL()}
	office := newAppliance(t, data, "", "DIMP_FLEET_URL="+strings.Join(urls, ","))
	office.run("fleet", "status")

	// The node to lose is the one that leads the stream of orders.
	var lost int
	storetest.Await(t, "the stream's leader", func() bool {
		lost = slices.IndexFunc(nodes, func(n *bus.Server) bool {
			info, err := n.Jsz(&nats.JSzOptions{Accounts: true, Streams: true})
			return err == nil && slices.ContainsFunc(info.AccountDetails, func(a *nats.AccountDetail) bool {
				return n.JetStreamIsStreamLeader(a.Id, "FLEET_ORDERS")
			})
		})
		return lost >= 0
	})
	poor := newLink(t, nodes[(lost+1)%3].Addr().String(), size*2/3)
	var stores []*appliance
	var dbs []*storetest.Store
	var servers []*server
	for i, url := range []string{strings.Join(urls, ","), strings.Join(urls, ","), poor.Addr().String()} {
		store, db := office.member(fmt.Sprint(i+1), "DIMP_FLEET_URL="+url)
		stores, dbs, servers = append(stores, store), append(dbs, db), append(servers, store.serve())
	}
	// Neither the names nor the batch numbers are in the order of publication.
	publish := func(name, price string, flags ...string) {
		files := storetest.Files{"Item.xml": storetest.XML("ItemImport", "DeltaIncremental", storetest.Items(1, 200, price))}
		if name == "large" {
			noise := make([]byte, size)
			_, _ = rand.Read(noise)
			files["photo.jpg"] = string(noise)
		}
		office.run(append([]string{"fleet", "publish", storetest.Write(t, name+".zip", storetest.Zip(files)), "--stores"}, flags...)...)
	}
	publish("z", "10", "CORP")
	office.awaitOutcomes("z.zip", "processed:3")
	publish("large", "11", "CORP")
	storetest.Await(t, "the cut", poor.isCut)
	nodes[lost].Stop()
	publish("c", "12", "1,3")
	_ = servers[0].stop(syscall.SIGKILL)
	publish("b", "13", "3")
	publish("a", "14", "CORP", "--canary", "2")
	stores[0].serve()
	storetest.Await(t, "the third store's silence", func() bool {
		stragglers := office.awaitOutcomes("a.zip", "pending:1 processed:2").Stragglers
		return len(stragglers) == 1 && stragglers[0].StoreID == "00003" && stragglers[0].Link == "silent"
	})

	poor.limit.Store(1 << 40)
	office.awaitOutcomes("", "processed:3")
	for i, want := range []string{"z large c a", "z large a", "z large c b a"} {
		dbs[i].Expect("select string_agg(replace(bundle, '.zip', ''), ' ' order by id) from dimp.import", want)
		dbs[i].Expect("select min(opening_price)::int, count(*) from store.store_item", "14|200")
		stores[i].awaitEmptyInbox()
		archived := strings.Fields(storetest.Names(filepath.Join(stores[i].data, "archive")))
		if len(archived) != len(strings.Fields(want)) {
			t.Errorf("store %d has archived %v", i+1, archived)
		}
	}
	if brought := poor.brought.Load(); brought > size*3/2 {
		t.Errorf("the download began again: the link has carried %d bytes", brought)
	}
}
