#include "server/library.hpp"

namespace torchgauge::server {

void Library::catch_up(Store& store) {
  const StoreState state = store.state();
  if (held_ && held_->timeline.is_up_to_date(state)) return;
  const std::unique_lock alone(held_lock_);
  // It is put back only once it is whole.
  std::unique_ptr<Held> held = std::move(held_);
  if (!held || !store.has_been_in(held->timeline.state())) held = std::make_unique<Held>();
  held->timeline.catch_up(store);
  held->watcher.catch_up(held->timeline.tracks());
  held_ = std::move(held);
}

void Library::read(const std::function<void(const View&)>& work) {
  std::unique_lock door(door_);
  {
    std::unique_lock seats(seats_lock_);
    seat_freed_.wait(seats, [this] { return readers_ < kMaxReaders; });
    ++readers_;
  }
  const std::shared_ptr<void> seat(nullptr, [this](void*) {
    const std::scoped_lock seats(seats_lock_);
    --readers_;
    seat_freed_.notify_one();
  });
  Store store = Store::open_or_empty(db_);
  const Transaction moment = store.snapshot();
  catch_up(store);
  const std::shared_lock shared(held_lock_);
  door.unlock();
  work({.store = store, .timeline = held_->timeline, .watcher = held_->watcher});
}

void Library::write(const std::function<void(Store&)>& work) {
  const std::scoped_lock alone(writer_);
  Store store = Store::create(db_);
  work(store);
}

}  // namespace torchgauge::server
