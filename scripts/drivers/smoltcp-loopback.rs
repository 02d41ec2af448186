//! Connects two of smoltcp's TCP sockets to each other, sends, and closes, with no allocator.

#![no_std]

use smoltcp::iface::{Config, Interface, SocketSet, SocketStorage};
use smoltcp::phy::{self, DeviceCapabilities, Medium};
use smoltcp::socket::tcp::{Socket, SocketBuffer};
use smoltcp::time::Instant;
use smoltcp::wire::{HardwareAddress, IpAddress, IpCidr};

const PACKET: usize = 128;
type Packet = ([u8; PACKET], usize);

/// What was sent comes back, oldest first.
struct Wire {
    packets: [Packet; 16],
    sent: usize,
    received: usize,
}

struct Incoming(Packet);

impl phy::RxToken for Incoming {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0.0[..self.0.1])
    }
}

impl phy::TxToken for &mut Wire {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, write: F) -> R {
        let packet = &mut self.packets[self.sent % 16];
        self.sent += 1;
        packet.1 = length;
        write(&mut packet.0[..length])
    }
}

impl phy::Device for Wire {
    type RxToken<'a> = Incoming;
    type TxToken<'a> = &'a mut Wire;

    fn receive(&mut self, _: Instant) -> Option<(Incoming, &mut Wire)> {
        (self.received < self.sent).then(|| {
            self.received += 1;
            (Incoming(self.packets[(self.received - 1) % 16]), self)
        })
    }

    fn transmit(&mut self, _: Instant) -> Option<&mut Wire> {
        Some(self)
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        (capabilities.medium, capabilities.max_transmission_unit) = (Medium::Ip, PACKET);
        capabilities
    }
}

pub fn drive() {
    let mut wire = Wire { packets: [([0; PACKET], 0); 16], sent: 0, received: 0 };
    let mut interface = Interface::new(Config::new(HardwareAddress::Ip), &mut wire, Instant::ZERO);
    let address = IpAddress::v4(127, 0, 0, 1);
    interface.update_ip_addrs(|all| all.push(IpCidr::new(address, 8)).unwrap());
    let mut buffers = [[0; 256]; 4];
    let [a, b, c, d] = buffers.each_mut().map(|it| SocketBuffer::new(&mut it[..]));
    let mut storage = [SocketStorage::EMPTY; 2];
    let mut sockets = SocketSet::new(&mut storage[..]);
    let (server, client) = (sockets.add(Socket::new(a, b)), sockets.add(Socket::new(c, d)));
    sockets.get_mut::<Socket>(server).listen(80).unwrap();
    sockets.get_mut::<Socket>(client).connect(interface.context(), (address, 80), 5000).unwrap();
    let mut received = 0;
    for second in 0..30 {
        interface.poll(Instant::from_secs(second), &mut wire, &mut sockets);
        match second {
            4 => _ = sockets.get_mut::<Socket>(client).send_slice(&[7; 200]).unwrap(),
            9 => received = sockets.get_mut::<Socket>(server).recv_slice(&mut [0; 256]).unwrap(),
            10 => sockets.get_mut::<Socket>(client).close(),
            14 => sockets.get_mut::<Socket>(server).close(),
            _ => {}
        }
    }
    assert_eq!(received, 200);
}
